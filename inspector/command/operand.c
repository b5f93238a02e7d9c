#include "command/operand.h"

#include "command/debugger/selection.h"
#include "command/words.h"
#include "heap/heap_cache.h"
#include "heap/interior.h"
#include "object/types/subclasses.h"
#include "runtime/locals.h"
#include "runtime/modules.h"

#include <ctype.h>

/* Returns the length of the hex address that starts the text, or 0. */
static size_t parse_address(const char *text, address_t *address)
{
    if (strncasecmp(text, "0x", 2) != 0)
        return 0;
    size_t digits = strspn(text + 2, "0123456789abcdefABCDEF");
    size_t zeros = strspn(text + 2, "0");
    *address = strtoull(text, NULL, 16);
    bool ends_there = !isalnum((unsigned char)text[2 + digits]);
    return digits && ends_there && digits - zeros <= 2 * sizeof *address ? 2 + digits : 0;
}

/* The debugger evaluates the longest prefix that is C. The rest is a path, as in self.name. */
static bool follow_expression(struct request *request, const char *text, struct path_end *end)
{
    address_t address = 0;
    if (request_evaluate(request, text, &address))
        return path_follow(request->python, address, text, strlen(text), end);

    struct error reason = *error_last();
    SCOPED_TEXT(start);
    text_append(&start, text);
    for (size_t length = start.length; reason.code == ERROR_NOT_FOUND && length--;) {
        if (!length || (text[length] != '.' && text[length] != '['))
            continue;
        text_truncate(&start, length);
        if (request_evaluate(request, text_string(&start), &address))
            return path_follow(request->python, address, text, length, end);
    }
    return fail_again(&reason);
}

static bool starts_at_c_object(struct request *request, const char *text)
{
    CLEANUP(free_pointer) char *name = strndup(text, identifier_length(text));
    address_t address = 0;
    struct object object;
    return (name || fail_no_memory()) && request_evaluate(request, name, &address) &&
           object_open(request->python, address, &object);
}

static bool follow_in_debugger(struct request *request, const char *text, struct path_end *end)
{
    /* A C variable that points to an object goes first, until the user chooses a Python frame. */
    struct selected_name name = selection_find_name(request, text);
    if (name.exists && (name.is_chosen || !starts_at_c_object(request, text)))
        return selection_follow_name(request, name, text, end);

    /* Otherwise try a bare name as a C variable first, and a dotted name as a module path first. */
    struct python *python = request->python;
    bool names_module = false;
    if (!modules_start_path(python, text, &names_module))
        names_module = false;
    bool is_bare = !text[identifier_length(text)];
    struct object object;
    if (names_module && !is_bare && modules_follow_path(python, text, end))
        return true;
    if (follow_expression(request, text, end) &&
        (!names_module || !end->value.object || object_open(python, end->value.object, &object)))
        return true;
    return names_module && modules_follow_path(python, text, end);
}

bool operand_follow(struct request *request, const char *text, struct path_end *end)
{
    struct python *python = request->python;
    address_t address = 0;
    size_t length = parse_address(text, &address);
    bool has_host = request_has_host(request);
    if (*text == LOCAL_PATH_MARK)
        return locals_follow_marked_path(python, heap_cache_finder(&request->heap_cache), text,
                                         end);
    if (length && (!has_host || strchr(".[", text[length])))
        return address ? path_follow(python, address, text, length, end)
                       : fail(ERROR_NOT_FOUND, "no object at 0x0; that is a null pointer");
    if (has_host)
        return follow_in_debugger(request, text, end);
    if (word_read_number(text, &address))
        return fail(ERROR_USAGE, "write an address in hex; id() %s is " ADDRESS, text, address);
    return modules_follow_path(python, text, end);
}

bool operand_open(struct request *request, const char *text, const struct path_end *end,
                  struct object *object)
{
    if (end->value.repr)
        return fail(ERROR_NOT_FOUND, "%s is a C value, and no object; `obhead print` shows it",
                    text);
    /* What a holder points to is an object's start; a bare address may be anything. */
    if (object_open(request->python, end->value.object, object) &&
        (end->holder || check_not_interior(request->python, *object)))
        return true;

    const struct error *error = error_last();
    const char *remedy = "check the address, or give a path such as __main__.name";
    if (error->code == ERROR_MISSING)
        remedy = "take a core that holds all of the process's memory";
    else if (end->holder)
        remedy = "its holder has a dangling reference, which `obhead verify` describes";
    if (!error_is_damage() || error->remedy_start)
        return false;
    return fail_at(error->code, error->address, "%s; %s", error->message, remedy);
}

/* After a failure: a bare name that is no variable of __main__ may have been meant as a type's. */
static bool fail_with_type_hint(struct request *request, const char *text)
{
    struct python *python = request->python;
    struct error failure = *error_last();
    if (failure.code != ERROR_NOT_FOUND || request_has_host(request) ||
        text[identifier_length(text)])
        return false;
    SCOPED_TEXT(variable);
    struct path_end end;
    CLEANUP(type_list_free) struct type_list list = {0};
    text_printf(&variable, "__main__.%s", text);
    if (modules_follow_path(python, text_string(&variable), &end) ||
        !subclasses_named(python, text, &list))
        return fail_again(&failure);
    const struct type *type = list.types.items[0];
    return fail(ERROR_NOT_FOUND,
                "no module '%s' is loaded, but there is a type %s at " ADDRESS
                "; give that address, or use `obhead find` or `obhead why --type` for instances",
                text, type_name(python, type), type->address);
}

bool operand_object(struct request *request, const char *text, struct object *object)
{
    struct path_end end;
    return operand_follow(request, text, &end) ? operand_open(request, text, &end, object)
                                               : fail_with_type_hint(request, text);
}
