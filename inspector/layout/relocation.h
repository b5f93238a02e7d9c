/*
 * Corrects the offsets of private structs in a layout that is not from the target's own DWARF. A
 * member that was recognised in the target is a mark. Members between two marks that moved by the
 * same distance are moved with them, and all other members are unproved.
 */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "layout/offsets.h"

/* The layout as it was given, so that the proof can be made again when the target has run on. */
struct assumption {
    struct layout layout;
    struct arena arena; /* for the declarations of what moved */
    bool is_settled;    /* every field was proved, so no new proof is needed */
};

struct mark {
    uint32_t offset; /* where it was assumed to be */
    uint32_t size;
    int32_t shift;
    bool is_refuted; /* it is not there, and was not found elsewhere */
};

/* Sorted by offset. The start of the struct is a mark without being listed. */
typedef VECTOR(struct mark) mark_list;

MUST_CHECK bool marks_add(mark_list *marks, struct mark mark);

/* The last mark at or before the offset, and the first one after it or NULL. */
const struct mark *marks_around(const mark_list *marks, uint32_t offset, const struct mark **after);

/* Restores the layout to its state at the first call of this function. */
MUST_CHECK bool layout_assume(struct layout *layout);
void assumption_destroy(struct assumption *assumption);

/* Past the last mark, an object pointer is kept if this says that one lies at the new offset. */
struct tail_check {
    bool (*holds_object)(const void *context, uint32_t offset);
    const void *context;
};

/*
 * Moves each field of the table that is in this struct, or flags it as unproved, and leaves only
 * the proved members in the struct's declaration.
 */
MUST_CHECK bool layout_relocate(struct layout *layout, const struct c_struct *assumed,
                                const mark_list *marks, struct tail_check tail);

/* Flags the struct and all its fields as unproved. */
void layout_give_up(struct layout *layout, const struct c_struct *assumed);

bool layout_is_proved(const struct layout *layout);

/* A field that fields.def lists. */
struct listed_field {
    const char *owner;
    const char *name;
    struct field field;
    uint32_t assumed_offset;
};

/* Gives each field that the build has, starting from a `*position` of 0; false after the last. */
bool layout_next_field(const struct layout *layout, size_t *position, struct listed_field *listed);
