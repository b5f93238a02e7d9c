/* Prints list[int], int | None, and the hints that the typing module makes. */
#include "object/integer.h"
#include "object/known/known_class.h"
#include "object/library_facts.h"
#include "object/text/printer.h"

static bool is_named(struct object object, const char *c_name)
{
    return strcmp(object.type->c_name, c_name) == 0;
}

static bool is_none_type(struct python *python, address_t address)
{
    struct object none;
    return object_open(python, python->none, &none) && none.type->address == address;
}

/* The arguments of a hint, or a run of them. */
struct arguments {
    struct object hint;
    struct known_items items;
    bool is_union;
    bool has_lists; /* a list or a tuple among them stands for a callable's parameters */
};

static bool open_arguments(struct python *python, struct object hint, struct arguments *arguments)
{
    struct object tuple;
    *arguments = (struct arguments){.hint = hint, .has_lists = true};
    return known_open_stored(python, hint, "__args__", &tuple) &&
           known_open_items(python, tuple, &arguments->items);
}

static bool print_arguments(struct printer *printer, const struct arguments *arguments);

/* Within a hint, a class goes by its name alone. */
static bool print_argument(struct printer *printer, const struct arguments *all, struct object item)
{
    struct python *python = printer->python;
    enum kind_id kind = item.type->kind_id;
    bool is_typing = all->hint.type->flags & TYPE_FLAG_HEAP; /* and so not written in C */
    bool says_none = all->is_union || (!is_typing && python->version >= NONE_TYPE_AS_NONE_SINCE);
    if (says_none && is_none_type(python, item.address))
        return print_text(printer, "None");
    if (is_named(item, "ellipsis"))
        return print_text(printer, "...");
    if (kind == KIND_TYPE) {
        const struct type *type = type_at(python, item.address);
        return type && print_text(printer, type_name(python, type));
    }
    struct arguments inner = {.hint = all->hint};
    if (all->has_lists && python->version >= PARAMETER_LISTS_SINCE &&
        kind == (is_typing ? KIND_TUPLE : KIND_LIST))
        return known_open_items(python, item, &inner.items) && print_text(printer, "[") &&
               print_arguments(printer, &inner) && print_text(printer, "]");
    return print_inner(printer, all->hint, item.address);
}

static bool print_arguments(struct printer *printer, const struct arguments *arguments)
{
    for (uint64_t i = 0; i < arguments->items.count; i++) {
        struct object item;
        if (i)
            text_append(printer->out, arguments->is_union ? " | " : ", ");
        if (i && !printer_room(printer))
            return printer_cut(printer);
        if (!known_open_item(printer->python, arguments->items, i, &item) ||
            !print_argument(printer, arguments, item))
            return false;
    }
    return true;
}

static bool print_subscript(struct printer *printer, const struct arguments *arguments)
{
    return print_text(printer, arguments->items.count ? "[" : "[()") &&
           print_arguments(printer, arguments) && print_text(printer, "]");
}

static bool print_origin(struct printer *printer, const struct arguments *arguments)
{
    struct object origin;
    return known_open_stored(printer->python, arguments->hint, "__origin__", &origin) &&
           print_argument(printer, arguments, origin);
}

/* A callable stores its parameters and its result in one tuple. */
static bool print_signature(struct printer *printer, const struct arguments *arguments)
{
    struct python *python = printer->python;
    struct object first;
    struct object result;
    struct arguments parameters = *arguments;
    if (!known_open_item(python, arguments->items, 0, &first) ||
        !known_open_item(python, arguments->items, --parameters.items.count, &result))
        return false;
    if (parameters.items.count == 1 &&
        (is_named(first, "ellipsis") || is_named(first, "_ConcatenateGenericAlias") ||
         strcmp(type_short_name(first.type), "ParamSpec") == 0))
        return print_subscript(printer, arguments);
    return print_text(printer, "[[") && print_arguments(printer, &parameters) &&
           print_text(printer, "], ") && print_argument(printer, arguments, result) &&
           print_text(printer, "]");
}

static bool print_generic_alias(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    struct arguments arguments;
    uint64_t is_unpacked = 0;
    return open_arguments(python, object, &arguments) &&
           (!type_find_member(object.type, "__unpacked__") ||
            known_read_member(python, object, "__unpacked__", &is_unpacked)) &&
           print_text(printer, is_unpacked ? "*" : "") && print_origin(printer, &arguments) &&
           print_subscript(printer, &arguments);
}

const struct known_class generic_alias_class = {
    .names = {"types.GenericAlias"},
    .print = print_generic_alias,
};

static bool print_callable_alias(struct printer *printer, struct object object)
{
    struct arguments arguments;
    return open_arguments(printer->python, object, &arguments) &&
           print_origin(printer, &arguments) && print_signature(printer, &arguments);
}

const struct known_class callable_alias_class = {
    .names = {"collections.abc._CallableGenericAlias"},
    .print = print_callable_alias,
};

static bool print_union(struct printer *printer, struct object object)
{
    struct arguments arguments;
    if (!open_arguments(printer->python, object, &arguments))
        return false;
    arguments.is_union = true;
    return print_arguments(printer, &arguments);
}

const struct known_class union_class = {
    .names = {"types.UnionType", "typing.Union"},
    .print = print_union,
};

/* Appends the name that the typing module gives to a hint, or nothing if it has none. */
static bool read_name(struct python *python, struct object hint, struct text *out)
{
    struct object name;
    return known_open_stored(python, hint, "_name", &name) &&
           (name.address == python->none ||
            (known_expect(is_string(name)) && string_append(python, name.address, out)));
}

static bool print_typing_name(struct printer *printer, struct object object)
{
    SCOPED_TEXT(name);
    return read_name(printer->python, object, &name) && known_expect(name.length) &&
           print_format(printer, "typing.%s", name.bytes);
}

const struct known_class typing_name_class = {
    .names = {"typing._SpecialForm", "typing._SpecialGenericAlias"},
    .print = print_typing_name,
};

static bool print_typing_alias(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    SCOPED_TEXT(name);
    struct arguments arguments;
    struct object special;
    if (!read_name(python, object, &name) || !open_arguments(python, object, &arguments))
        return false;
    /* Before 3.9, a bare typing.List is of this class too. */
    if (known_open_stored(python, object, "_special", &special)) {
        int64_t is_bare = 0;
        if (!integer_read(python, special.address, &is_bare) || is_bare)
            return is_bare && print_typing_name(printer, object);
    }
    return (name.length ? print_typing_name(printer, object) : print_origin(printer, &arguments)) &&
           (text_equals(&name, "Callable") ? print_signature : print_subscript)(printer,
                                                                                &arguments);
}

const struct known_class typing_alias_class = {
    .names = {"typing._GenericAlias", "typing._CallableGenericAlias"},
    .print = print_typing_alias,
};

static bool print_typing_union(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    struct arguments arguments;
    if (!open_arguments(python, object, &arguments))
        return false;
    for (uint64_t i = 0; arguments.items.count == 2 && i < 2; i++) {
        struct object item;
        if (!known_open_item(python, arguments.items, i, &item))
            return false;
        if (is_none_type(python, item.address))
            return known_open_item(python, arguments.items, 1 - i, &item) &&
                   print_text(printer, "typing.Optional[") &&
                   print_argument(printer, &arguments, item) && print_text(printer, "]");
    }
    return print_text(printer, "typing.Union") && print_subscript(printer, &arguments);
}

const struct known_class typing_union_class = {
    .names = {"typing._UnionGenericAlias"},
    .print = print_typing_union,
};

static bool print_annotated(struct printer *printer, struct object object)
{
    struct object metadata;
    return known_open_stored(printer->python, object, "__metadata__", &metadata) &&
           known_expect(metadata.type->kind_id == KIND_TUPLE) &&
           print_text(printer, "typing.Annotated[") &&
           print_origin(printer, &(struct arguments){.hint = object}) &&
           print_items(printer, metadata, ", ", "]");
}

const struct known_class typing_annotated_class = {
    .names = {"typing._AnnotatedAlias"},
    .print = print_annotated,
};

/* A flag is a C member from 3.12, and an object before. One that the class lacks is false. */
static bool has_flag(struct python *python, struct object variable, const char *name)
{
    struct object stored;
    uint64_t flag = 0;
    return (known_read_member(python, variable, name, &flag) ||
            (known_open_stored(python, variable, name, &stored) &&
             integer_read(python, stored.address, (int64_t *)&flag))) &&
           flag;
}

static bool print_type_variable(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    struct object name;
    const char *mark = has_flag(python, object, "__infer_variance__")  ? ""
                       : has_flag(python, object, "__covariant__")     ? "+"
                       : has_flag(python, object, "__contravariant__") ? "-"
                                                                       : "~";
    return known_open_stored(python, object, "__name__", &name) && known_expect(is_string(name)) &&
           print_text(printer, mark) && string_append(python, name.address, printer->out);
}

const struct known_class type_variable_class = {
    .names = {"typing.TypeVar", "typing.ParamSpec"},
    .print = print_type_variable,
};
