/* Compares two builds of a struct member by member, and finds the change that caused each move. */
#include "layout/compare.h"

#include <string.h>

/* A member of the struct itself, or of an anonymous one within it. */
struct flat_member {
    struct c_member member;
    const struct flat_member *match;
};

struct side {
    uint32_t base; /* where the struct lies within the outermost one */
    VECTOR(struct flat_member) members;
};

/* The state of the comparison at one level of nesting. */
struct level {
    struct comparison *comparison;
    const char *prefix;
    struct side old;
    struct side new;
    const char *cause;
    bool has_moved; /* whether a member has moved since the last that could be a cause */
    int64_t run; /* in bits, how far the member before has moved, if nothing else happened to it */
};

static bool flatten(struct side *side, const struct c_struct *declaration, uint32_t offset)
{
    for (size_t index = 0; index < declaration->member_count; index++) {
        struct c_member member = declaration->members[index];
        member.offset += offset;
        if (!member.name[0] && member.nested
                ? !flatten(side, member.nested, member.offset)
                : !vector_push(&side->members, (struct flat_member){.member = member}))
            return false;
    }
    return true;
}

static int compare_by_name(const void *left, const void *right)
{
    const struct flat_member *one = *(struct flat_member *const *)left;
    const struct flat_member *other = *(struct flat_member *const *)right;
    int order = strcmp(one->member.name, other->member.name);
    return order ? order : (one > other) - (one < other);
}

static struct flat_member **sort_by_name(struct arena *arena, const struct side *side)
{
    struct flat_member **sorted = arena_alloc(arena, side->members.count, sizeof(void *));
    if (!sorted)
        return NULL;
    for (size_t index = 0; index < side->members.count; index++)
        sorted[index] = &side->members.items[index];
    qsort(sorted, side->members.count, sizeof(void *), compare_by_name);
    return sorted;
}

static bool match_by_name(struct level *level)
{
    struct flat_member **old = sort_by_name(&level->comparison->arena, &level->old);
    struct flat_member **new = sort_by_name(&level->comparison->arena, &level->new);
    if (!old || !new)
        return false;
    for (size_t i = 0, j = 0; i < level->old.members.count && j < level->new.members.count;) {
        int order = strcmp(old[i]->member.name, new[j]->member.name);
        if (order == 0) {
            old[i]->match = new[j];
            new[j]->match = old[i];
        }
        i += order <= 0;
        j += order >= 0;
    }
    return true;
}

/* Whether a pointer leads to an object depends on what else the debug info happens to define. */
static enum c_class machine_class(enum c_class holds)
{
    return holds == C_OBJECT || holds == C_STRING ? C_POINTER : holds;
}

/* gcc records _Atomic only from DWARF 5 on. */
static const char *skip_atomic(const char *spelling)
{
    while (*spelling == ' ' || strncmp(spelling, "_Atomic", strlen("_Atomic")) == 0)
        spelling += *spelling == ' ' ? 1 : strlen("_Atomic");
    return spelling;
}

static bool is_spelled_alike(const char *one, const char *other)
{
    while (*(one = skip_atomic(one)) == *(other = skip_atomic(other)) && *one) {
        one++;
        other++;
    }
    return *one == *other;
}

static bool has_same_type(const struct c_member *old, const struct c_member *new,
                          enum strictness strictness)
{
    return machine_class(old->holds) == machine_class(new->holds) &&
           old->element_size == new->element_size &&
           (strictness != COMPARE_SPELLINGS || is_spelled_alike(old->type, new->type));
}

static int64_t bit_position(const struct c_member *member, uint32_t base)
{
    return 8 * ((int64_t)member->offset - base) + member->bit_shift;
}

static bool add(struct level *level, enum difference_kind kind, const struct c_member *old,
                const struct c_member *new, int64_t distance)
{
    struct comparison *comparison = level->comparison;
    bool is_move = kind == DIFFERENCE_MOVED;
    if (comparison->strictness == COMPARE_PLACES && !is_move)
        return true;
    struct difference difference = {
        .kind = kind,
        .field = arena_printf(&comparison->arena, "%s%s", level->prefix, (new ? new : old)->name),
        .old = old ? *old : (struct c_member){0},
        .new = new ? *new : (struct c_member){0},
        .cause = is_move ? level->cause : NULL,
        .follows = (distance == level->run) && is_move,
    };
    bool takes_room = !is_move && kind != DIFFERENCE_RETYPED;
    if (takes_room && (!level->cause || level->has_moved))
        level->cause = difference.field;
    level->has_moved = is_move || (level->has_moved && !takes_room);
    level->run = distance;
    return difference.field && vector_push(&comparison->differences, difference);
}

static bool compare_level(struct comparison *comparison, const char *prefix,
                          const struct c_member *old, const struct c_member *new);

static bool compare_insides(struct level *level, const struct c_member *old,
                            const struct c_member *new)
{
    struct comparison *comparison = level->comparison;
    if (!old->nested || !new->nested ||
        (comparison->listed && strcmp(old->nested->name, new->nested->name) == 0 &&
         catalog_find(comparison->listed, old->nested->name)))
        return true;
    size_t count = comparison->differences.count;
    const char *prefix = arena_printf(&comparison->arena, "%s%s%s.", level->prefix, new->name,
                                      new->element_size ? "[0]" : "");
    if (!prefix || !compare_level(comparison, prefix, old, new))
        return false;
    if (comparison->differences.count > count)
        level->run = 0;
    return true;
}

static bool compare_members(struct level *level, const struct c_member *old,
                            const struct c_member *new)
{
    int64_t distance = bit_position(new, level->new.base) - bit_position(old, level->old.base);
    if (!distance) {
        level->run = 0;
        /* Earlier changes no longer move later members, unless this member is in a union. */
        level->cause = bit_position(new, level->new.base) ? NULL : level->cause;
    } else if (!add(level, DIFFERENCE_MOVED, old, new, distance)) {
        return false;
    }
    if (!compare_insides(level, old, new))
        return false;
    if (old->bit_width != new->bit_width || (!old->bit_width && old->size != new->size))
        return add(level, DIFFERENCE_RESIZED, old, new, 0);
    return has_same_type(old, new, level->comparison->strictness) ||
           add(level, DIFFERENCE_RETYPED, old, new, 0);
}

/* Reports the old members from *next on that have no match, up to the next that has one. */
static bool add_vanished(struct level *level, size_t *next, size_t passed)
{
    for (; *next < level->old.members.count; ++*next) {
        const struct flat_member *old = &level->old.members.items[*next];
        if (old->match && *next >= passed)
            break;
        if (!old->match && !add(level, DIFFERENCE_VANISHED, &old->member, NULL, 0))
            return false;
    }
    return true;
}

static void level_free(struct level *level)
{
    vector_free(&level->old.members);
    vector_free(&level->new.members);
}

static bool compare_level(struct comparison *comparison, const char *prefix,
                          const struct c_member *old, const struct c_member *new)
{
    CLEANUP(level_free)
    struct level level = {comparison, prefix, .old.base = old->offset, .new.base = new->offset};
    size_t next = 0;
    if (!flatten(&level.old, old->nested, old->offset) ||
        !flatten(&level.new, new->nested, new->offset) || !match_by_name(&level) ||
        !add_vanished(&level, &next, 0))
        return false;
    vector_for_each (flat, &level.new.members) {
        const struct flat_member *match = flat->match;
        if (!match
                ? !add(&level, DIFFERENCE_APPEARED, NULL, &flat->member, 0)
                : !compare_members(&level, &match->member, &flat->member) ||
                      !add_vanished(&level, &next, (size_t)(match - level.old.members.items) + 1))
            return false;
    }
    return true;
}

bool compare_structs(struct comparison *comparison, const struct c_struct *old,
                     const struct c_struct *new)
{
    struct difference whole = {
        .kind = !old   ? DIFFERENCE_APPEARED
                : !new ? DIFFERENCE_VANISHED
                       : DIFFERENCE_RESIZED,
        .old = {.size = old ? old->size : 0, .nested = old},
        .new = {.size = new ? new->size : 0, .nested = new},
    };
    comparison->differences.count = 0;
    arena_free(&comparison->arena);
    if ((!old || !new || old->size != new->size) && !vector_push(&comparison->differences, whole))
        return false;
    return !old || !new || compare_level(comparison, "", &whole.old, &whole.new);
}

void comparison_free(struct comparison *comparison)
{
    arena_free(&comparison->arena);
    vector_free(&comparison->differences);
}
