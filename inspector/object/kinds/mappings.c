/* Describes dict, frozendict, mappingproxy and the views of a dict. */
#include "object/kinds/mappings.h"

#include "object/dict.h"

bool dict_blocks(struct python *python, struct object object, struct block_visitor *visitor)
{
    struct dict_cursor cursor;
    address_t block = 0;
    uint64_t size = 0;
    return dict_open_object(python, object, &cursor) &&
           dict_owned_block(&cursor, object.address, &block, &size) &&
           (!block || visitor->visit(visitor, block, size));
}

bool dict_length(struct python *python, struct object object, uint64_t *length)
{
    return read_count(python, object.address, python->layout->dict.used, length);
}

bool dict_items(struct python *python, struct object object, struct child_visitor *visitor)
{
    struct dict_cursor cursor;
    struct dict_entry entry;
    if (!dict_open_object(python, object, &cursor))
        return false;
    struct child child = {
        .via = VIA_KEY, .owns_key = !cursor.values, .is_borrowed = cursor.values_are_embedded};
    for (; dict_next(&cursor, &entry); child.index++) {
        child.key = entry.key;
        child.object = entry.value;
        child.location = entry.location;
        if (!visitor->visit(visitor, &child))
            return false;
    }
    return !cursor.failed;
}

static bool print_dict(struct printer *printer, struct object object)
{
    return print_items(printer, object, "{", "}");
}

const struct kind dict_kind = {
    .names = {"dict"},
    .shape = KIND_SHAPE(dict),
    .is_dict = true,
    .blocks = dict_blocks,
    .length = dict_length,
    .items = dict_items,
    .print = print_dict,
};

bool print_named_items(struct printer *printer, struct object object)
{
    uint64_t length = 0;
    if (!object.type->kind->length(printer->python, object, &length))
        return false;
    text_append(printer->out, object.type->c_name);
    if (length)
        return print_items(printer, object, "({", "})");
    return print_text(printer, "()");
}

const struct kind frozendict_kind = {
    .names = {"frozendict"},
    .shape = KIND_SHAPE(frozendict),
    .is_dict = true,
    .blocks = dict_blocks,
    .length = dict_length,
    .items = dict_items,
    .print = print_named_items,
};

static bool print_dict_proxy(struct printer *printer, struct object object)
{
    return print_text(printer, "mappingproxy(") &&
           print_field(printer, object.address, printer->python->layout->dict_proxy.mapping) &&
           print_text(printer, ")");
}

const struct kind dict_proxy_kind = {
    .names = {"mappingproxy"},
    .shape = KIND_SHAPE(dict_proxy),
    .owns_fields = true,
    .print = print_dict_proxy,
};

static bool print_dict_view(struct printer *printer, struct object object)
{
    return print_view(printer, object, NULL);
}

const struct kind dict_view_kind = {
    .names = {"dict_keys", "dict_values", "dict_items"},
    .shape = KIND_SHAPE(dict_view),
    .owns_fields = true,
    .print = print_dict_view,
};
