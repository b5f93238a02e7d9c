/* Describes OrderedDict and its views, defaultdict, and the getters of a named tuple's fields. */
#include "object/chain.h"
#include "object/kinds/mappings.h"

struct node_cursor {
    address_t node;
    struct chain chain;
};

static bool first_node(struct python *python, struct object object, struct node_cursor *cursor)
{
    cursor->chain = (struct chain){0};
    return read_field(python, object.address, python->layout->ordered_dict.first_node,
                      &cursor->node);
}

/* Reads the next node. `node->address` is 0 at the end. */
static bool next_node(struct python *python, struct node_cursor *cursor, struct view *node)
{
    const struct layout *layout = python->layout;
    *node = (struct view){0};
    if (!cursor->node)
        return true;
    if (!chain_step(&cursor->chain, cursor->node, "keys of an OrderedDict") ||
        !read_view(python, cursor->node, layout->ordered_dict_node.shape, node))
        return false;
    cursor->node = view_get(*node, layout->ordered_dict_node.next);
    return true;
}

static bool ordered_dict_blocks(struct python *python, struct object object,
                                struct block_visitor *visitor)
{
    const struct layout *layout = python->layout;
    struct view view;
    struct node_cursor cursor;
    if (!dict_blocks(python, object, visitor) ||
        !read_view(python, object.address, layout->ordered_dict.shape, &view) ||
        !first_node(python, object, &cursor))
        return false;
    address_t table = view_get(view, layout->ordered_dict.node_table);
    uint64_t size = view_get(view, layout->ordered_dict.node_table_size);
    if (table &&
        !(check_count(object.address, size) && visitor->visit(visitor, table, size * WORD)))
        return false;
    for (struct view node; next_node(python, &cursor, &node);) {
        if (!node.address)
            return true;
        if (!visitor->visit(visitor, node.address, layout->ordered_dict_node.shape.size))
            return false;
    }
    return false;
}

static bool next_key(struct python *python, void *cursor, address_t *key)
{
    struct view node;
    if (!next_node(python, cursor, &node))
        return false;
    *key = node.address ? view_get(node, python->layout->ordered_dict_node.key) : 0;
    return true;
}

static bool print_ordered_dict(struct printer *printer, struct object object)
{
    struct node_cursor cursor;
    return first_node(printer->python, object, &cursor) &&
           print_in_order(printer, object, &(struct key_order){next_key, &cursor});
}

/* The dict's own table counts one reference to each key, and the key's node another. */
static bool ordered_dict_items(struct python *python, struct object object,
                               struct child_visitor *visitor)
{
    struct node_cursor cursor;
    struct child key = {.via = VIA_FIELD, .name = "node key"};
    if (!dict_items(python, object, visitor) || !first_node(python, object, &cursor))
        return false;
    for (struct view node; next_node(python, &cursor, &node);) {
        if (!node.address)
            return true;
        if (!children_visit_word(
                python, node.address + python->layout->ordered_dict_node.key.offset, key, visitor))
            return false;
    }
    return false;
}

const struct kind ordered_dict_kind = {
    .names = {"collections.OrderedDict"},
    .shape = KIND_SHAPE(ordered_dict),
    .is_dict = true,
    .blocks = ordered_dict_blocks,
    .length = dict_length,
    .items = ordered_dict_items,
    .print = print_ordered_dict,
};

static bool print_ordered_view(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    address_t address = 0;
    struct object viewed;
    struct node_cursor cursor;
    return read_field(python, object.address, python->layout->dict_view.dict, &address) &&
           object_open_as(python, address, KIND_ORDERED_DICT, &viewed) &&
           first_node(python, viewed, &cursor) &&
           print_view(printer, object, &(struct key_order){next_key, &cursor});
}

/* An ordered view inherits its one reference from the view of a dict. */
const struct kind ordered_view_kind = {
    .names = {"odict_keys", "odict_values", "odict_items"},
    .shape = KIND_SHAPE(dict_view),
    .print = print_ordered_view,
};

static bool print_default_dict(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    address_t factory = 0;
    /* The factory is tracked by its field's address, so its cycles are apart from the items'. */
    struct object word = {.address = object.address + python->layout->default_dict.factory.offset};
    bool names_subclass = python->version >= SUBCLASS_NAMED_IN_REPR_SINCE;
    return print_format(printer, "%s(",
                        names_subclass ? type_short_name(object.type) : "defaultdict") &&
           read_word(python, word.address, &factory) &&
           print_inner(printer, word, factory ? factory : python->none) &&
           print_items(printer, object, ", {", "})");
}

const struct kind default_dict_kind = {
    .names = {"collections.defaultdict"},
    .shape = KIND_SHAPE(default_dict),
    .is_dict = true,
    .blocks = dict_blocks,
    .length = dict_length,
    .items = dict_items,
    .print = print_default_dict,
};

SIMPLE_KIND(tuple_getter, "collections._tuplegetter", "_collections._tuplegetter");

/* Before 3.8, each field of a named tuple is a property with an itemgetter as its getter. */
SIMPLE_KIND(item_getter, "operator.itemgetter");
