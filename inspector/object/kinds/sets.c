/* Describes set and frozenset. */
#include "object/kinds/mappings.h"
#include "object/string.h"

struct set_table {
    address_t entries;
    uint64_t size;
};

static bool read_set_table(struct python *python, struct object object, struct set_table *table)
{
    const struct layout *layout = python->layout;
    struct view view;
    if (!read_view(python, object.address, layout->set.shape, &view))
        return false;
    *table =
        (struct set_table){view_get(view, layout->set.table), view_get(view, layout->set.mask) + 1};
    return (table->size <= MAX_ITEMS && !(table->size & (table->size - 1))) ||
           fail_at(ERROR_CORRUPT, object.address, "the set at " ADDRESS " has a damaged mask",
                   object.address);
}

static bool set_blocks(struct python *python, struct object object, struct block_visitor *visitor)
{
    const struct layout *layout = python->layout;
    struct set_table table;
    return read_set_table(python, object, &table) &&
           (table.entries == object.address + layout->set.small_table.offset ||
            visitor->visit(visitor, table.entries, table.size * layout->set_entry.shape.size));
}

static bool set_length(struct python *python, struct object object, uint64_t *length)
{
    return read_count(python, object.address, python->layout->set.used, length);
}

/* Python 2's placeholder is a string like any other, but one that nothing has ever hashed. */
static bool is_deleted(struct python *python, struct view entry)
{
    const struct layout *layout = python->layout;
    address_t key = view_get(entry, layout->set_entry.key);
    uint64_t hash = view_get(entry, layout->set_entry.hash);
    if (!python->features.python2)
        return hash == NO_HASH;

    bool has_the_text = false;
    uint64_t own_hash = 0;
    return string_equals(python, key, SET_DELETED_KEY, strlen(SET_DELETED_KEY), &has_the_text) &&
           has_the_text && read_field(python, key, layout->byte_string.hash, &own_hash) &&
           own_hash == NO_HASH;
}

static bool set_items(struct python *python, struct object object, struct child_visitor *visitor)
{
    const struct layout *layout = python->layout;
    struct set_table table;
    if (!read_set_table(python, object, &table))
        return false;
    struct child child = {.via = VIA_ELEMENT};
    for (uint64_t i = 0; i < table.size; i++) {
        struct view entry;
        if (!read_view(python, table.entries + i * layout->set_entry.shape.size,
                       layout->set_entry.shape, &entry))
            return false;
        child.object = view_get(entry, layout->set_entry.key);
        child.location = entry.address + layout->set_entry.key.offset;
        if (!child.object || is_deleted(python, entry))
            continue;
        if (!visitor->visit(visitor, &child))
            return false;
        child.index++;
    }
    return true;
}

static bool print_set(struct printer *printer, struct object object)
{
    const struct type *type = object.type;
    uint64_t length = 0;
    if (printer_is_within(printer, object))
        return print_format(printer, "%s(...)", type->c_name);
    if (printer->python->features.python2) {
        text_append(printer->out, type->c_name);
        return print_items(printer, object, "([", "])");
    }
    if (!set_length(printer->python, object, &length))
        return false;
    bool is_plain = type == type->kind_type && strcmp(type->c_name, "set") == 0;
    return is_plain && length ? print_items(printer, object, "{", "}")
                              : print_named_items(printer, object);
}

const struct kind set_kind = {
    .names = {"set", "frozenset"},
    .shape = KIND_SHAPE(set),
    .blocks = set_blocks,
    .length = set_length,
    .items = set_items,
    .print = print_set,
};
