/* Describes context variables, and the hash array mapped trie that holds a context's values. */
#include "object/children.h"

/* While a context is entered, it holds the one before it for the thread. */
SIMPLE_KIND(context, "_contextvars.Context", "Context");

const struct kind context_variable_kind = {
    .names = {"_contextvars.ContextVar", "ContextVar"},
    .shape = KIND_SHAPE(context_variable),
    .owns_fields = true,
    .borrowed = {"var_cached"},
};

const struct kind context_token_kind = {
    .names = {"_contextvars.Token", "Token"},
    .shape = KIND_SHAPE(context_token),
    .owns_fields = true,
    .getters = (const struct kind_getter[]){{"var", "tok_var"}, {0}},
};

SIMPLE_KIND(hamt, "hamt");

/* Python/hamt.c: each pair of words is a key and its value, or NULL and a node. */
static bool visit_pairs(struct python *python, struct object object, struct child_visitor *visitor)
{
    const struct layout *layout = python->layout;
    struct field items = object.type->kind_id == KIND_HAMT_BITMAP ? layout->hamt_bitmap.items
                                                                  : layout->hamt_collision.items;
    uint64_t size = 0;
    if (!read_count(python, object.address, python->layout->var_object.size, &size))
        return false;
    for (uint64_t i = 0; i < size / 2; i++) {
        address_t pair = object.address + items.offset + 2 * i * WORD;
        struct child child = {.via = VIA_KEY, .index = i, .owns_key = true};
        if (!read_word(python, pair, &child.key))
            return false;
        if (!child.key)
            child = (struct child){.via = VIA_FIELD, .name = "node", .index = i};
        if (!children_visit_word(python, pair + WORD, child, visitor))
            return false;
    }
    return true;
}

const struct kind hamt_bitmap_kind = {
    .names = {"hamt_bitmap_node"},
    .shape = KIND_SHAPE(hamt_bitmap),
    .items = visit_pairs,
};

const struct kind hamt_collision_kind = {
    .names = {"hamt_collision_node"},
    .shape = KIND_SHAPE(hamt_collision),
    .items = visit_pairs,
};

static bool array_items(struct python *python, struct object object, struct child_visitor *visitor)
{
    struct field items = python->layout->hamt_array.items;
    for (struct child node = {.via = VIA_FIELD, .name = "node"}; node.index < items.count;
         node.index++) {
        if (!children_visit_word(python, object.address + items.offset + node.index * WORD, node,
                                 visitor))
            return false;
    }
    return true;
}

const struct kind hamt_array_kind = {
    .names = {"hamt_array_node"},
    .shape = KIND_SHAPE(hamt_array),
    .items = array_items,
};
