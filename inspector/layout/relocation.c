#include "layout/relocation.h"

#include "base/error.h"

#include <string.h>

/* The rows of a struct's fields follow its own, as their places in struct layout do. */
struct row {
    bool is_struct;
    uint16_t place; /* of a struct's shape within struct layout */
    char name[28];  /* no pointer, which would cost every run a relocation */
};

static const struct row rows[] = {
#define STRUCT(name, spellings, fields) {true, offsetof(struct layout, name), #name}, fields
#define NEED(name, spellings) {false, 0, #name},
#define MAYBE(name, spellings) {false, 0, #name},
#include "layout/fields.def"
};

/* A struct of the table, in one layout. */
struct listed_struct {
    struct shape *shape;
    struct field *fields;
    size_t count;
};

static struct listed_struct struct_at(const struct layout *layout, const struct row *row)
{
    struct shape *shape = (struct shape *)((char *)layout + row->place);
    struct listed_struct listed = {shape, (struct field *)(shape + 1), 0};
    while (++row < rows + COUNT_OF(rows) && !row->is_struct)
        listed.count++;
    return listed;
}

#define for_each_struct(row)                                                   \
    for (const struct row *row = rows; (row) < rows + COUNT_OF(rows); (row)++) \
        if ((row)->is_struct)

bool layout_assume(struct layout *layout)
{
    if (!layout->assumption) {
        if (!(layout->assumption = calloc(1, sizeof *layout->assumption)))
            return fail_no_memory();
        layout->assumption->layout = *layout;
        return true;
    }
    arena_free(&layout->assumption->arena);
    for_each_struct(row)
    {
        struct listed_struct given = struct_at(&layout->assumption->layout, row);
        if (given.shape->declaration)
            memcpy(struct_at(layout, row).shape, given.shape,
                   sizeof *given.shape + given.count * sizeof *given.fields);
    }
    return true;
}

void assumption_destroy(struct assumption *assumption)
{
    if (assumption)
        arena_free(&assumption->arena);
    free(assumption);
}

bool marks_add(mark_list *marks, struct mark mark)
{
    if (!vector_push(marks, mark))
        return false;
    size_t index = marks->count - 1;
    for (; index && marks->items[index - 1].offset > mark.offset; index--)
        marks->items[index] = marks->items[index - 1];
    marks->items[index] = mark;
    return true;
}

const struct mark *marks_around(const mark_list *marks, uint32_t offset, const struct mark **after)
{
    static const struct mark start;
    size_t index = 0;
    while (index < marks->count && marks->items[index].offset <= offset)
        index++;
    *after = index < marks->count ? &marks->items[index] : NULL;
    return index ? &marks->items[index - 1] : &start;
}

struct mover {
    const mark_list *marks;
    struct tail_check tail;
    struct arena *arena;
};

/* False if it is not proved where the member went. */
static bool move_offset(const struct mover *mover, uint32_t *offset, bool is_object)
{
    const struct mark *after = NULL;
    const struct mark *before = marks_around(mover->marks, *offset, &after);
    bool is_marked = *offset < before->offset + before->size;
    *offset += (uint32_t)before->shift;
    if (before->is_refuted || is_marked)
        return !before->is_refuted;
    if (after)
        return !after->is_refuted && after->shift == before->shift;
    return is_object && mover->marks->count &&
           mover->tail.holds_object(mover->tail.context, *offset);
}

/* Inner structs may have changed within, so their members count from the outermost start. */
static const struct c_struct *move_members(const struct mover *mover, const struct c_struct *given,
                                           uint32_t base, uint32_t size)
{
    struct c_struct *moved = arena_copy(mover->arena, given, sizeof *given);
    struct c_member *members = arena_alloc(mover->arena, given->member_count, sizeof *members);
    if (!moved || !members)
        return NULL;
    *moved = (struct c_struct){given->name, size, given->is_union, 0, members};
    for (size_t index = 0; index < given->member_count; index++) {
        struct c_member member = given->members[index];
        member.offset += base;
        if (member.nested && !member.element_size) {
            if (!(member.nested = move_members(mover, member.nested, member.offset, size)))
                return NULL;
            member.offset = 0;
            member.size = size;
        } else if (!move_offset(mover, &member.offset, member.holds == C_OBJECT)) {
            continue;
        }
        members[moved->member_count++] = member;
    }
    return moved;
}

/* The table may reach one struct by its tag and by its typedef name. */
static bool is_same_struct(const struct c_struct *one, const struct c_struct *other)
{
    return one == other || (one && other && *one->name && strcmp(one->name, other->name) == 0);
}

bool layout_relocate(struct layout *layout, const struct c_struct *assumed, const mark_list *marks,
                     struct tail_check tail)
{
    struct mover mover = {marks, tail, &layout->assumption->arena};
    if (!assumed)
        return true;
    uint32_t size = assumed->size;
    vector_for_each (mark, marks) {
        if (mark->shift > 0)
            size = (uint32_t)max_u64(size, (uint64_t)assumed->size + (uint32_t)mark->shift);
    }
    const struct c_struct *moved = move_members(&mover, assumed, 0, size);
    if (!moved)
        return false;

    for_each_struct(row)
    {
        struct listed_struct listed = struct_at(layout, row);
        if (!is_same_struct(listed.shape->declaration, assumed))
            continue;
        listed.shape->size = size;
        listed.shape->declaration = moved;
        for (struct field *field = listed.fields; field < listed.fields + listed.count; field++) {
            uint32_t offset = field->offset;
            if (field->present)
                field->is_unproved = !move_offset(&mover, &offset, false);
            if (field->present && !field->is_unproved)
                field->offset = offset;
            listed.shape->is_unproved |= field->present && field->is_unproved;
        }
    }
    return true;
}

void layout_give_up(struct layout *layout, const struct c_struct *assumed)
{
    for_each_struct(row)
    {
        struct listed_struct listed = struct_at(layout, row);
        if (!assumed || !is_same_struct(listed.shape->declaration, assumed))
            continue;
        listed.shape->is_unproved = true;
        for (struct field *field = listed.fields; field < listed.fields + listed.count; field++)
            field->is_unproved = field->present;
    }
}

bool layout_next_field(const struct layout *layout, size_t *position, struct listed_field *listed)
{
    while (++*position < COUNT_OF(rows)) {
        const struct row *row = &rows[*position];
        const struct row *owner = row;
        while (!owner->is_struct)
            owner--;
        if (row == owner || !struct_at(layout, owner).fields[row - owner - 1].present)
            continue;
        const struct layout *given = layout->assumption ? &layout->assumption->layout : layout;
        struct field field = struct_at(layout, owner).fields[row - owner - 1];
        struct field assumed = struct_at(given, owner).fields[row - owner - 1];
        *listed = (struct listed_field){owner->name, row->name, field,
                                        assumed.present ? assumed.offset : field.offset};
        return true;
    }
    return false;
}
