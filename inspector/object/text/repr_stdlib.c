/* Prints the classes that the standard library writes in Python, and whose __repr__ is known. */
#include "object/class.h"
#include "object/instance.h"
#include "object/known/known_class.h"
#include "object/library_facts.h"
#include "object/string.h"
#include "object/text/printer.h"

static bool is_enum(struct python *python, const struct type *type)
{
    address_t address = view_get(type->view, python->layout->object.type);
    const struct type *metatype = address == python->type_type ? NULL : type_at(python, address);
    return known_derives_from(python, metatype, "enum.EnumType") ||
           known_derives_from(python, metatype, "enum.EnumMeta");
}

static bool print_enum_member(struct printer *printer, struct object object, bool *is_printed)
{
    struct python *python = printer->python;
    address_t name = 0;
    address_t value = 0;
    if (!instance_find(python, object, "_name_", &name) ||
        !instance_find(python, object, "_value_", &value))
        return false;
    *is_printed = value != 0;
    if (!value)
        return true;
    /* A combination of flags may have no name. */
    bool has_name = name && name != python->none;
    return print_format(printer, "<%s%s", object.type->c_name, has_name ? "." : "") &&
           (!has_name || string_append(python, name, printer->out)) && print_text(printer, ": ") &&
           print_inner(printer, object, value) && print_text(printer, ">");
}

static bool print_named_fields(struct printer *printer, struct object object, address_t names,
                               uint64_t count)
{
    struct field item = printer->python->layout->tuple.items;
    text_printf(printer->out, "%s(", object.type->c_name);
    for (uint64_t printed = 0; printed < count && print_next_item(printer, &printed);
         item.offset += WORD) {
        address_t value = 0;
        if (!print_name(printer, names, item) ||
            !read_field(printer->python, object.address, item, &value))
            return false;
        text_append_char(printer->out, '=');
        if (!print_inner(printer, object, value))
            return false;
    }
    return print_text(printer, ")");
}

static bool print_named_tuple(struct printer *printer, struct object object, bool *is_printed)
{
    struct python *python = printer->python;
    struct special fields;
    uint64_t name_count = 0;
    uint64_t length = 0;
    if (!class_find_special(python, object, "_fields", &fields))
        return false;
    if (!fields.owner || fields.method.type->kind_id != KIND_TUPLE)
        return true;
    if (!fields.method.type->kind->length(python, fields.method, &name_count) ||
        !object.type->kind->length(python, object, &length))
        return false;
    *is_printed = name_count == length;
    return !*is_printed || print_named_fields(printer, object, fields.method.address, length);
}

struct link_cursor {
    address_t root;
    address_t link;
};

static bool read_link(struct python *python, address_t link, uint64_t index, address_t *item)
{
    struct object list;
    address_t items = 0;
    return object_open_as(python, link, KIND_LIST, &list) &&
           read_field(python, link, python->layout->list.items, &items) &&
           read_word(python, items + index * WORD, item);
}

static bool next_linked_key(struct python *python, void *context, address_t *key)
{
    struct link_cursor *cursor = context;
    *key = 0;
    return read_link(python, cursor->link, PYTHON2_LINK_NEXT, &cursor->link) &&
           (cursor->link == cursor->root || read_link(python, cursor->link, PYTHON2_LINK_KEY, key));
}

static bool print_python2_ordered_dict(struct printer *printer, struct object object,
                                       bool *is_printed)
{
    address_t root = 0;
    if (!instance_find(printer->python, object, PYTHON2_ORDERED_DICT_ROOT, &root))
        return false;
    *is_printed = root != 0;
    struct link_cursor cursor = {root, root};
    return !root || print_in_order(printer, object, &(struct key_order){next_linked_key, &cursor});
}

bool print_stdlib_object(struct printer *printer, struct object object, bool *is_printed)
{
    struct python *python = printer->python;
    const struct type *type = object.type;
    *is_printed = false;
    if (!(type->flags & TYPE_FLAG_HEAP))
        return true;
    if (is_enum(python, type))
        return print_enum_member(printer, object, is_printed);
    if (type->kind_id == KIND_TUPLE)
        return print_named_tuple(printer, object, is_printed);
    if (type->kind_id == KIND_DICT && known_derives_from(python, type, "collections.OrderedDict"))
        return print_python2_ordered_dict(printer, object, is_printed);
    return true;
}
