/* Moves the fields of an assumed struct to the offsets that landmarks in the target imply. */
#include "layout/relocation.h"

#include "base/error.h"
#include "layout/table.h"

#include <string.h>

bool layout_assume(struct layout *layout)
{
    if (!layout->assumption) {
        if (!(layout->assumption = calloc(1, sizeof *layout->assumption)))
            return fail_no_memory();
        layout->assumption->layout = *layout;
        return true;
    }
    arena_free(&layout->assumption->arena);
    struct table_struct now = {0};
    struct table_struct given = {0};
    while (table_next_struct(layout, &now) &&
           table_next_struct(&layout->assumption->layout, &given)) {
        if (!given.shape->declaration)
            continue;
        *now.shape = *given.shape;
        memcpy(now.fields, given.fields, given.count * sizeof *given.fields);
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

/* Returns false if the member's new offset is not proved. */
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

    for (struct table_struct listed = {0}; table_next_struct(layout, &listed);) {
        if (!is_same_struct(listed.shape->declaration, assumed))
            continue;
        listed.shape->size = size;
        listed.shape->declaration = moved;
        for (struct field *field = listed.fields; field < listed.fields + listed.count; field++) {
            if (!field->present)
                continue;
            uint32_t offset = field->offset;
            field->is_unproved = !move_offset(&mover, &offset, false);
            field->offset = field->is_unproved ? field->offset : offset;
            listed.shape->is_unproved |= field->is_unproved;
        }
    }
    return true;
}

void layout_give_up(struct layout *layout, const struct c_struct *assumed)
{
    for (struct table_struct listed = {0}; table_next_struct(layout, &listed);) {
        if (!assumed || !is_same_struct(listed.shape->declaration, assumed))
            continue;
        listed.shape->is_unproved = true;
        for (struct field *field = listed.fields; field < listed.fields + listed.count; field++)
            field->is_unproved = field->present;
    }
}

bool layout_is_proved(const struct layout *layout)
{
    for (struct table_struct listed = {0}; table_next_struct(layout, &listed);)
        for (struct field *field = listed.fields; field < listed.fields + listed.count; field++)
            if (field->present && field->is_unproved)
                return false;
    return true;
}

bool layout_next_field(const struct layout *layout, size_t *position, struct listed_field *listed)
{
    const struct layout *assumed = layout->assumption ? &layout->assumption->layout : layout;
    struct table_struct now = {0};
    struct table_struct given = {0};
    for (size_t first = 0; table_next_struct(layout, &now) && table_next_struct(assumed, &given);
         first += now.count) {
        while (*position < first + now.count) {
            size_t index = (*position)++ - first;
            struct field field = now.fields[index];
            struct field before = given.fields[index].present ? given.fields[index] : field;
            *listed =
                (struct listed_field){now.row->name, now.row[1 + index].name, field, before.offset};
            if (field.present)
                return true;
        }
    }
    return false;
}
