#include "object/types/definitions.h"

/* The fields of a PyMethodDef or a PyGetSetDef. A field that the struct lacks reads as 0. */
struct entry_form {
    struct shape shape;
    struct field name;
    struct field function;
    struct field setter;
    struct field flags;
};

static bool read_table(struct python *python, address_t table, const struct entry_form *form,
                       definition_list *list)
{
    for (uint64_t i = 0; table && i < MAX_DEFINITIONS; i++) {
        address_t entry = table + i * form->shape.size;
        address_t name = 0;
        struct view view;
        if (!read_field(python, entry, form->name, &name))
            return false;
        if (!name)
            return true;
        if (!read_view(python, entry, form->shape, &view))
            return false;
        struct definition definition = {
            .name = read_kept_c_string(python, name),
            .function = view_get(view, form->function),
            .setter = view_get(view, form->setter),
            .flags = view_get(view, form->flags),
        };
        if (!definition.name || !vector_push(list, definition))
            return false;
    }
    return !table || fail_at(ERROR_CORRUPT, table, "the table at " ADDRESS " has no end", table);
}

bool definitions_of_methods(struct python *python, const struct type *type, definition_list *list)
{
    const struct layout *layout = python->layout;
    struct entry_form form = {.shape = layout->method_def.shape,
                              .name = layout->method_def.name,
                              .function = layout->method_def.function,
                              .flags = layout->method_def.flags};
    return read_table(python, view_get(type->view, layout->type_tables.methods), &form, list);
}

bool definitions_of_getsets(struct python *python, const struct type *type, definition_list *list)
{
    const struct layout *layout = python->layout;
    struct entry_form form = {.shape = layout->getset_def.shape,
                              .name = layout->getset_def.name,
                              .function = layout->getset_def.get,
                              .setter = layout->getset_def.set};
    return read_table(python, view_get(type->view, layout->type_tables.getset), &form, list);
}
