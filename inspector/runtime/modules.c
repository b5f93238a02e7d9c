#include "runtime/modules.h"

#include "base/nearest.h"
#include "object/dict.h"
#include "object/string.h"

static bool fail_not_running(void)
{
    return fail(ERROR_NOT_FOUND,
                "the interpreter is starting or ending, so its modules are not in place; "
                "give an object's address instead of a path");
}

static bool find_table(struct python *python, address_t *table)
{
    *table = 0;
    if (python->interpreter &&
        !read_field(python, python->interpreter, python->layout->interpreter_state.modules, table))
        return false;
    return (*table && *table != python->none) || fail_not_running();
}

/* Finds the main interpreter's sys.modules[name]; 0 if there is none. */
static bool find_module(struct python *python, const char *name, address_t *module)
{
    address_t table = 0;
    struct dict_entry entry;
    if (!find_table(python, &table) || !dict_find(python, table, name, &entry))
        return false;
    /* None marks an import that must fail. */
    *module = entry.value == python->none ? 0 : entry.value;
    if (!*module && python->features.python2 && strcmp(name, "builtins") == 0)
        return find_module(python, "__builtin__", module);
    return true;
}

/* Extends `*length` to the next dotted prefix of the path that names a module, or sets it to 0. */
static bool next_module(struct python *python, const char *path, size_t *length, address_t *module)
{
    SCOPED_TEXT(name);
    for (*module = 0; !*module;) {
        size_t start = *length + (*length > 0);
        size_t more = *length && path[*length] != '.' ? 0 : identifier_length(path + start);
        *length = more ? start + more : 0;
        if (!more)
            return true;
        text_truncate(&name, 0);
        text_append_bytes(&name, path, *length);
        if (!text_check(&name) || !find_module(python, text_string(&name), module))
            return false;
    }
    return true;
}

bool modules_start_path(struct python *python, const char *path, bool *starts)
{
    size_t length = 0;
    address_t module = 0;
    bool searched = next_module(python, path, &length, &module);
    *starts = module != 0;
    return searched;
}

static bool fail_no_module(struct python *python, const char *path)
{
    SCOPED_TEXT(wanted);
    text_append_bytes(&wanted, path, identifier_length(path));
    const char *name = text_string(&wanted);
    if (!*name)
        return fail(ERROR_USAGE,
                    "'%s' is neither an address nor a path; write 0x7f3a1c2b4e50 or __main__.app",
                    path);

    address_t main = 0;
    struct path_end end;
    const char *in_main = arena_printf(&python->arena, ".%s", name);
    if (!in_main || !find_module(python, "__main__", &main))
        return false;
    if (!main)
        return fail_not_running();
    if (path_follow(python, main, in_main, 0, &end))
        return fail(ERROR_NOT_FOUND, "no module '%s' is loaded; did you mean __main__.%s?", name,
                    path);

    struct nearest nearest = {.wanted = name};
    address_t table = 0;
    struct dict_cursor cursor;
    struct dict_entry entry;
    if (!find_table(python, &table) || !dict_open(python, table, &cursor))
        return false;
    while (dict_next(&cursor, &entry)) {
        SCOPED_TEXT(loaded);
        if (entry.value != python->none && string_append(python, entry.key, &loaded))
            nearest_offer(&nearest, text_string(&loaded));
    }
    if (*nearest.name)
        return fail(ERROR_NOT_FOUND, "no module '%s' is loaded; did you mean '%s'?", name,
                    nearest.name);
    return fail(ERROR_NOT_FOUND,
                "no module '%s' is loaded; start the path at one that is, such as __main__", name);
}

/* Python would go through the package's attributes, so those come first. But a submodule is
 * reachable by its name even while it is being imported, or when an attribute hides it. */
bool modules_follow_path(struct python *python, const char *path, struct path_end *end)
{
    struct error failure = {0};
    size_t length = 0;
    address_t module = 0;
    while (next_module(python, path, &length, &module)) {
        if (!module)
            return failure.code ? fail_again(&failure) : fail_no_module(python, path);
        if (path_follow(python, module, path, length, end))
            return true;
        failure = *error_last();
    }
    return false;
}
