#include "object/types/slot_table.h"

#include "object/class.h"
#include "object/dict.h"
#include "object/identifier.h"

enum {
    MAX_SLOT_DEFINITIONS = 1024
};

static bool add_slots(struct slot_table *table, const struct c_struct *declaration,
                      struct field suite, struct field in_heap_type)
{
    for (size_t i = 0; declaration && i < declaration->member_count; i++) {
        const struct c_member *member = &declaration->members[i];
        struct slot slot = {member->name, suite, member->offset,
                            in_heap_type.offset + member->offset};
        if (member->holds == C_FUNCTION && !vector_push(&table->slots, slot))
            return false;
    }
    return true;
}

static bool list_slots(const struct layout *layout, struct slot_table *table)
{
#define ADD_SUITE(name)                                                                     \
    add_slots(table, layout->name##_suite.shape.declaration, layout->type_tables.as_##name, \
              layout->heap_suites.as_##name)
    return add_slots(table, layout->type.shape.declaration, (struct field){0}, (struct field){0}) &&
           ADD_SUITE(async) && ADD_SUITE(number) && ADD_SUITE(sequence) && ADD_SUITE(mapping) &&
           ADD_SUITE(buffer);
#undef ADD_SUITE
}

static const struct slot *slot_at(const struct slot_table *table, uint64_t heap_offset)
{
    vector_for_each (slot, &table->slots) {
        if (slot->heap_offset == heap_offset)
            return slot;
    }
    return NULL;
}

static bool is_definition(struct python *python, const struct slot_table *table, address_t address)
{
    const struct layout *layout = python->layout;
    struct view view;
    SCOPED_TEXT(name);
    return read_view(python, address, layout->slot_def.shape, &view) &&
           slot_at(table, view_get(view, layout->slot_def.offset)) &&
           read_c_string(python, view_get(view, layout->slot_def.name), &name) &&
           is_dunder(text_string(&name), name.length);
}

/* Objects/typeobject.c: `slotdefs` is not exported, but each slot wrapper points into it. */
static bool find_definitions(struct python *python, const struct slot_table *table,
                             address_t *first)
{
    const struct layout *layout = python->layout;
    address_t address = 0;
    struct class root;
    struct dict_entry entry;
    struct object wrapper;
    if (!python_export(python, "PyBaseObject_Type", &address) ||
        !class_open(python, address, &root) || !dict_find(python, root.dict, "__repr__", &entry) ||
        !object_open_as(python, entry.value, KIND_SLOT_WRAPPER, &wrapper) ||
        !read_field(python, wrapper.address, layout->slot_wrapper_origin.definition, first))
        return false;
    uint32_t size = layout->slot_def.shape.size;
    for (unsigned i = 0; i < MAX_SLOT_DEFINITIONS && is_definition(python, table, *first - size);
         i++)
        *first -= size;
    return true;
}

static bool list_dunders(struct python *python, struct slot_table *table)
{
    const struct layout *layout = python->layout;
    const struct slot *previous = NULL;
    address_t first = 0;
    if (!find_definitions(python, table, &first))
        return false;
    for (uint64_t i = 0; i < MAX_SLOT_DEFINITIONS; i++) {
        struct view view;
        if (!read_view(python, first + i * layout->slot_def.shape.size, layout->slot_def.shape,
                       &view))
            return false;
        if (!view_get(view, layout->slot_def.name))
            break;
        struct dunder dunder = {
            .name = read_kept_c_string(python, view_get(view, layout->slot_def.name)),
            .slot = slot_at(table, view_get(view, layout->slot_def.offset)),
            .dispatcher = view_get(view, layout->slot_def.dispatcher),
        };
        bool has_wrapper = view_get(view, layout->slot_def.wrapper);
        dunder.is_fallback = !has_wrapper && dunder.slot == previous;
        previous = dunder.slot;
        /* An entry with neither function only says that the method empties an older slot. */
        bool serves = dunder.slot && (dunder.dispatcher || has_wrapper);
        if (!dunder.name || (serves && !vector_push(&table->dunders, dunder)))
            return false;
    }
    return true;
}

bool slot_table_read(struct python *python, struct slot_table *table)
{
    return list_slots(python->layout, table) && list_dunders(python, table);
}

void slot_table_free(struct slot_table *table)
{
    vector_free(&table->slots);
    vector_free(&table->dunders);
}

bool slot_read(struct python *python, const struct type *type, const struct slot *slot,
               address_t *function)
{
    address_t holder = slot->suite.present ? view_get(type->view, slot->suite) : type->address;
    *function = 0;
    return !holder || read_word(python, holder + slot->offset, function);
}
