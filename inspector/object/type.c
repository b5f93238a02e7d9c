#include "object/type.h"

const char *type_short_name(const struct type *type)
{
    const char *dot = strrchr(type->c_name, '.');
    return dot ? dot + 1 : type->c_name;
}

/* Objects/typeobject.c: a static builtin's tp_subclasses holds its index in the table, plus one. */
bool type_state_in(struct python *python, const struct type *type, address_t interpreter,
                   address_t *state)
{
    const struct layout *layout = python->layout;
    *state = 0;
    if (!layout->static_type_state.shape.size || !(type->flags & TYPE_FLAG_STATIC_BUILTIN) ||
        !interpreter)
        return true;

    uint64_t index = view_get(type->view, layout->type.subclasses) - 1;
    struct field tables[] = {layout->interpreter_state.builtin_types,
                             layout->interpreter_state.extension_types};
    for (size_t i = 0; i < COUNT_OF(tables) && !*state; i++) {
        address_t entry = interpreter + tables[i].offset + index * tables[i].size;
        address_t owner = 0;
        if (!check_proved(python, tables[i]) ||
            (index < tables[i].count &&
             !read_field(python, entry, layout->static_type_state.type, &owner)))
            return false;
        if (owner == type->address)
            *state = entry;
    }
    return true;
}

bool type_dict(struct python *python, const struct type *type, address_t *dict)
{
    address_t state = 0;
    *dict = view_get(type->view, python->layout->type.dict);
    return type_state_in(python, type, python->interpreter, &state) &&
           (!state || read_field(python, state, python->layout->static_type_state.dict, dict));
}

bool type_extends(const struct type *type, address_t other)
{
    while (type && type->address != other)
        type = type->base;
    return type != NULL;
}

const struct member *type_find_member(const struct type *type, const char *name)
{
    for (; type; type = type->base) {
        for (size_t i = 0; i < type->member_count; i++) {
            if (strcmp(type->members[i].name, name) == 0)
                return &type->members[i];
        }
    }
    return NULL;
}

uint32_t type_getter_offset(const struct type *type, const char *attribute)
{
    for (size_t i = 0; i < type->reference_count; i++) {
        const struct reference_word *word = &type->references[i];
        if (word->is_attribute && strcmp(word->name, attribute) == 0)
            return word->offset;
    }
    return 0;
}
