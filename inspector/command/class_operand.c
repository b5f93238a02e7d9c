#include "command/class_operand.h"

#include "command/operand.h"
#include "object/children.h"
#include "object/text/repr.h"
#include "object/types/subclasses.h"
#include "runtime/modules.h"

enum {
    MAX_CANDIDATES_TEXT = 1500 /* leaves room for the rest of a message */
};

static bool fail_ambiguous(struct python *python, const char *name, const struct type_list *list)
{
    SCOPED_TEXT(candidates);
    size_t shown = 0;
    for (; shown < list->types.count && candidates.length < MAX_CANDIDATES_TEXT; shown++) {
        const struct type *type = list->types.items[shown];
        text_printf(&candidates, "%s%.200s at " ADDRESS, shown ? ", " : "", type_name(python, type),
                    type->address);
    }
    if (shown < list->types.count)
        text_printf(&candidates, " and %zu more", list->types.count - shown);
    return fail(ERROR_USAGE, "%zu types are named %s: %s; give a whole name or an address",
                list->types.count, name, text_string(&candidates));
}

static bool open_by_name(struct python *python, const char *name, struct class *class)
{
    CLEANUP(type_list_free) struct type_list list = {0};
    if (!subclasses_named(python, name, &list))
        return false;
    return list.types.count == 1 ? class_open(python, list.types.items[0]->address, class)
                                 : fail_ambiguous(python, name, &list);
}

/* A static type that is not ready is no object yet: it has no type. */
static bool open_end(struct request *request, const char *text, const struct path_end *end,
                     bool takes_instance, struct class *class)
{
    struct python *python = request->python;
    struct object object;
    if (end->value.object && class_open(python, end->value.object, class))
        return true;
    if (!operand_open(request, text, end, &object))
        return false;
    if (is_class(object))
        return class_open(python, object.address, class);
    return takes_instance ? class_of(python, object, class)
                          : fail(ERROR_NOT_FOUND, "%s is an instance of %s; give a type", text,
                                 repr_class_name(python, object));
}

/* Whether the text looks like a path, an address or a C expression rather than a name. */
static bool looks_like_object(struct python *python, const char *text)
{
    bool starts_at_module = false;
    return !identifier_length(text) || strpbrk(text, "[(-") ||
           (modules_start_path(python, text, &starts_at_module) && starts_at_module);
}

/* Returns a name such as blog.models.Article for blog.Article, or NULL. */
static const char *find_longer_name(struct python *python, const char *text)
{
    CLEANUP(type_list_free) struct type_list list = {0};
    const char *dot = strrchr(text, '.');
    if (!dot || !subclasses_named(python, dot + 1, &list))
        return NULL;
    vector_for_each (type, &list.types) {
        const char *name = type_name(python, *type);
        if (!strncmp(name, text, (size_t)(dot + 1 - text)))
            return name;
    }
    return NULL;
}

static bool open_class(struct request *request, const char *text, bool takes_instance,
                       struct class *class)
{
    struct path_end end;
    if (operand_follow(request, text, &end) && open_end(request, text, &end, takes_instance, class))
        return true;

    struct error as_object = *error_last();
    if (open_by_name(request->python, text, class))
        return true;
    struct error as_name = *error_last();
    const char *longer =
        as_name.code == ERROR_NOT_FOUND ? find_longer_name(request->python, text) : NULL;
    if (longer)
        return fail(ERROR_NOT_FOUND, "no type is named %s; did you mean %s?", text, longer);
    bool is_object_meant = as_name.code != ERROR_USAGE && looks_like_object(request->python, text);
    return fail_again(is_object_meant ? &as_object : &as_name);
}

bool operand_class(struct request *request, const char *text, struct class *class)
{
    return open_class(request, text, false, class);
}

bool operand_class_or_instance(struct request *request, const char *text, struct class *class)
{
    return open_class(request, text, true, class);
}
