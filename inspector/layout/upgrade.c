/* Completes a layout from an earlier obhead with structs and members from a built-in layout. */
#include "layout/upgrade.h"

#include "layout/catalog.h"

#include <string.h>

/* Two source files may give one name to different structs. */
static bool is_same_declaration(const struct c_struct *one, const struct c_struct *other)
{
    return one && *one->name && strcmp(one->name, other->name) == 0 && one->member_count &&
           other->member_count && strcmp(one->members[0].name, other->members[0].name) == 0;
}

/* Finds the saved struct, even if the table now lists it under another name. */
static const struct c_struct *saved_struct(const struct catalog *saved,
                                           const struct catalog_entry *wanted)
{
    const struct catalog_entry *entry = catalog_entry_named(saved, wanted->name);
    if (entry)
        return entry->declaration;
    for (size_t index = 0; wanted->declaration && index < catalog_entry_count(saved); index++) {
        entry = catalog_entry_at(saved, index);
        if (is_same_declaration(entry->declaration, wanted->declaration))
            return entry->declaration;
    }
    return wanted->declaration;
}

static const struct c_member *counterpart(const struct c_member *member,
                                          const struct c_struct *reference)
{
    for (size_t index = 0; index < reference->member_count; index++) {
        const struct c_member *other = &reference->members[index];
        if (other->nested && strcmp(other->name, member->name) == 0 &&
            (*member->name || other->offset == member->offset))
            return other;
    }
    return NULL;
}

/* Copies omitted nested members from the reference, where the type and the size agree. */
static bool fill_omitted_members(struct arena *arena, const struct c_struct **declaration,
                                 const struct c_struct *reference)
{
    if (!*declaration || !reference)
        return true;
    struct c_struct *filled = arena_copy(arena, *declaration, sizeof *filled);
    struct c_member *members =
        filled ? arena_copy(arena, filled->members, filled->member_count * sizeof *members) : NULL;
    if (!members)
        return false;
    filled->members = members;
    *declaration = filled;
    for (struct c_member *member = members; member < members + filled->member_count; member++) {
        const struct c_member *other =
            member->holds == C_STRUCT ? counterpart(member, reference) : NULL;
        if (other && !fill_omitted_members(arena, &member->nested, other->nested))
            return false;
        if (other && !member->nested && other->size == member->size &&
            other->element_size == member->element_size && strcmp(other->type, member->type) == 0)
            member->nested = other->nested;
    }
    return true;
}

struct catalog *catalog_upgrade(const struct catalog *saved, const struct catalog *reference)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct catalog *completed = catalog_create();
    for (size_t index = 0; completed && index < catalog_entry_count(reference); index++) {
        const struct catalog_entry *wanted = catalog_entry_at(reference, index);
        struct catalog_entry entry = {wanted->name, saved_struct(saved, wanted)};
        if (!fill_omitted_members(&arena, &entry.declaration, wanted->declaration) ||
            !catalog_copy_entry(completed, &entry)) {
            catalog_destroy(completed);
            return NULL;
        }
    }
    return completed;
}
