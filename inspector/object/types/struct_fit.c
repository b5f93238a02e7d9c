#include "object/types/struct_fit.h"

/* Whether some field, at any depth, starts at the offset and has the size. 0 is any size. */
static bool has_field(const struct c_struct *declaration, uint64_t offset, uint32_t size)
{
    for (size_t i = 0; i < declaration->member_count; i++) {
        const struct c_member *member = &declaration->members[i];
        uint32_t unit = member->element_size ? member->element_size : member->size;
        uint64_t within = offset - member->offset;
        if (!unit || offset < member->offset || (member->size && within >= member->size))
            continue;
        if (member->nested ? has_field(member->nested, within % unit, size)
                           : within % unit == 0 && (!size || size == unit))
            return true;
    }
    return false;
}

bool struct_has_members_of(const struct c_struct *declaration, const struct type *type)
{
    int64_t words[] = {type->dictoffset, type->weaklistoffset};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (words[i] > 0 && !has_field(declaration, (uint64_t)words[i], WORD))
            return false;
    }
    /* The members' sizes are not compared, because some modules expose a Py_ssize_t as an int. */
    for (size_t i = 0; i < type->member_count; i++) {
        if (member_as_c(&type->members[i]).size &&
            !has_field(declaration, type->members[i].offset, 0))
            return false;
    }
    return true;
}

/* Returns the offset of the array that ends the struct. */
static uint64_t items_offset(const struct c_struct *declaration)
{
    if (!declaration->member_count)
        return 0;
    const struct c_member *last = &declaration->members[declaration->member_count - 1];
    return last->offset + (last->nested && !last->element_size ? items_offset(last->nested) : 0);
}

/* tp_basicsize leaves out a declared first item, but includes a NUL, or a frame without slots. */
static bool has_size(const struct layout *layout, const struct c_struct *declaration,
                     const struct type *type)
{
    uint64_t items = items_offset(declaration);
    return type->basicsize == declaration->size ||
           (type->itemsize &&
            (type->basicsize == items || type->basicsize == items + (type->itemsize == 1) ||
             type->basicsize == items + layout->frame.slots.offset));
}

bool struct_fits_type(const struct layout *layout, const struct c_struct *declaration,
                      const struct type *type)
{
    /* A kind whose struct is a bare PyObject reads no field of its own. */
    if (type->base && declaration == layout->object.shape.declaration)
        return true;
    /* Compare only object members: async_generator.ag_running is not the field of that name. */
    for (size_t i = 0; i < type->member_count; i++) {
        const struct member *member = &type->members[i];
        struct c_member field;
        if (struct_follow(declaration, member->name, strlen(member->name), &field) == PATH_FOUND &&
            field.holds == C_OBJECT && field.offset != member->offset)
            return false;
    }
    return has_size(layout, declaration, type) && struct_has_members_of(declaration, type);
}
