/* Stores the structs of a catalog, validates them, and looks them up by name. */
#include "layout/catalog.h"

#include "base/error.h"
#include "base/vector.h"

#include <string.h>

enum {
    /* Without a limit, nested unions could make a small catalog take exponential time to walk. */
    MAX_NESTED_MEMBERS = 1 << 20,
};

struct checked_struct {
    struct c_struct declaration; /* first, so that a pointer to it is a pointer to this */
    size_t index;
    size_t depth;
    size_t nested_members;
};

struct catalog {
    struct arena arena;
    VECTOR(const struct c_struct *) structs;
    VECTOR(struct catalog_entry) entries;
};

struct catalog *catalog_create(void)
{
    return allocate_zeroed(sizeof(struct catalog));
}

void catalog_destroy(struct catalog *catalog)
{
    if (!catalog)
        return;
    arena_free(&catalog->arena);
    vector_free(&catalog->structs);
    vector_free(&catalog->entries);
    free(catalog);
}

struct arena *catalog_arena(struct catalog *catalog)
{
    return &catalog->arena;
}

static const struct checked_struct *as_checked(const struct c_struct *declaration)
{
    return (const struct checked_struct *)declaration;
}

static bool member_fits(const struct c_member *member, const struct c_struct *outer)
{
    uint32_t one = member->element_size ? member->element_size : member->size;
    return member->holds <= C_STRUCT && (uint64_t)member->offset + member->size <= outer->size &&
           (!member->element_size || member->size % member->element_size == 0) &&
           (member->bit_width || !member->bit_shift) &&
           (uint64_t)member->bit_shift + member->bit_width <= 8 * (uint64_t)member->size &&
           (!member->nested || (member->holds == C_STRUCT && member->nested->size == one));
}

static bool check_struct(struct checked_struct *checked)
{
    const struct c_struct *outer = &checked->declaration;
    checked->nested_members = outer->member_count;
    for (size_t index = 0; index < outer->member_count; index++) {
        const struct c_member *member = &outer->members[index];
        if (!member_fits(member, outer))
            return fail(ERROR_CORRUPT, "member '%s' does not fit in struct '%s'", member->name,
                        outer->name);
        if (member->nested) {
            checked->depth = max_u64(checked->depth, as_checked(member->nested)->depth + 1);
            checked->nested_members += as_checked(member->nested)->nested_members;
        }
    }
    return (checked->depth < CATALOG_MAX_NESTING &&
            checked->nested_members <= MAX_NESTED_MEMBERS) ||
           fail(ERROR_CORRUPT, "struct '%s' nests more than %d levels or %d members", outer->name,
                CATALOG_MAX_NESTING, MAX_NESTED_MEMBERS);
}

const struct c_struct *catalog_add_struct(struct catalog *catalog, const struct c_struct *added)
{
    struct checked_struct *checked = arena_alloc(&catalog->arena, 1, sizeof *checked);
    if (!checked)
        return NULL;
    *checked = (struct checked_struct){.declaration = *added, .index = catalog->structs.count};
    return check_struct(checked) && vector_push(&catalog->structs, &checked->declaration)
               ? &checked->declaration
               : NULL;
}

size_t catalog_struct_count(const struct catalog *catalog)
{
    return catalog->structs.count;
}

const struct c_struct *catalog_struct_at(const struct catalog *catalog, size_t index)
{
    return catalog->structs.items[index];
}

size_t catalog_struct_index(const struct c_struct *declaration)
{
    return as_checked(declaration)->index;
}

/* Returns the index of the name, or the index at which to insert it. */
static size_t entry_position(const struct catalog *catalog, const char *name, bool *is_there)
{
    size_t low = 0;
    size_t high = catalog->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(catalog->entries.items[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *is_there = low < catalog->entries.count && strcmp(catalog->entries.items[low].name, name) == 0;
    return low;
}

bool catalog_add_entry(struct catalog *catalog, const char *name,
                       const struct c_struct *declaration)
{
    bool is_there = false;
    size_t position = entry_position(catalog, name, &is_there);
    if (!vector_reserve(&catalog->entries, catalog->entries.count + 1))
        return false;
    struct catalog_entry *entry = &catalog->entries.items[position];
    if (!is_there)
        memmove(entry + 1, entry, (catalog->entries.count++ - position) * sizeof *entry);
    if (!is_there || !entry->declaration)
        *entry = (struct catalog_entry){name, declaration};
    return true;
}

static bool keep_struct(struct catalog *catalog, const struct c_struct **declaration)
{
    if (!*declaration)
        return true;
    struct c_struct copy = **declaration;
    struct c_member *members =
        arena_copy(&catalog->arena, copy.members, copy.member_count * sizeof *members);
    if (!members || !arena_keep(&catalog->arena, &copy.name))
        return false;
    for (struct c_member *member = members; member < members + copy.member_count; member++)
        if (!arena_keep(&catalog->arena, &member->name) ||
            !arena_keep(&catalog->arena, &member->type) || !keep_struct(catalog, &member->nested))
            return false;
    copy.members = members;
    *declaration = catalog_add_struct(catalog, &copy);
    return *declaration != NULL;
}

bool catalog_copy_entry(struct catalog *catalog, const struct catalog_entry *entry)
{
    struct catalog_entry copy = *entry;
    return arena_keep(&catalog->arena, &copy.name) && keep_struct(catalog, &copy.declaration) &&
           catalog_add_entry(catalog, copy.name, copy.declaration);
}

size_t catalog_entry_count(const struct catalog *catalog)
{
    return catalog->entries.count;
}

const struct catalog_entry *catalog_entry_at(const struct catalog *catalog, size_t index)
{
    return &catalog->entries.items[index];
}

const struct catalog_entry *catalog_entry_named(const struct catalog *catalog, const char *name)
{
    bool is_there = false;
    size_t position = entry_position(catalog, name, &is_there);
    return is_there ? &catalog->entries.items[position] : NULL;
}

const struct c_struct *catalog_find(const struct catalog *catalog, const char *name)
{
    const struct catalog_entry *entry = catalog_entry_named(catalog, name);
    return entry ? entry->declaration : NULL;
}

bool catalog_copy_missing(struct catalog *catalog, const struct catalog *from,
                          const struct catalog *except)
{
    vector_for_each (entry, &from->entries) {
        bool is_wanted = except ? entry->declaration && !catalog_find(except, entry->name) : true;
        if (is_wanted && !catalog_find(catalog, entry->name) && !catalog_copy_entry(catalog, entry))
            return false;
    }
    return true;
}

size_t catalog_defined_count(const struct catalog *catalog)
{
    size_t count = 0;
    vector_for_each (entry, &catalog->entries)
        count += entry->declaration != NULL;
    return count;
}
