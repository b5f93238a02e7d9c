#include "heap/query/grouping.h"

#include "base/hash.h"

#include <endian.h>

enum {
    IDS_PER_JOB = 256,
    SMALL_TABLE = 4096, /* entries; a lookup in a larger one misses the processor's cache */
    SAMPLED_SHARE = 16,
};

/* The values that one worker has seen. Most are there once, and the sort joins the others. */
struct seen {
    _Alignas(CACHE_LINE) struct address_map by_hash;
    VECTOR(struct sorted_group) groups;
    struct arena arena;
    size_t repeats; /* lookups that found their value */
};

struct grouper {
    struct seen seen[MAX_WORKERS];
    struct query_state *state;
    const struct derived_column *column;
    const id_list *ids;
    struct group **groups; /* of each of the ids */
    int (*compare)(const void *left, const void *right);
};

/* A long double holds every int64_t and every double, on x86-64 and on aarch64. */
static long double number_of(const struct sql_value *value)
{
    return value->kind == SQL_REAL ? value->real : (long double)value->integer;
}

static int compare_values(const struct sql_value *one, const struct sql_value *other)
{
    enum sql_kind kind = one->kind == SQL_REAL ? SQL_INTEGER : one->kind;
    int order = compare_u64(kind, other->kind == SQL_REAL ? SQL_INTEGER : other->kind);
    if (order || kind == SQL_NULL)
        return order;
    if (kind == SQL_INTEGER)
        return (number_of(one) > number_of(other)) - (number_of(one) < number_of(other));
    order = memcmp(one->bytes, other->bytes, min_u64(one->length, other->length));
    return order ? order : compare_u64(one->length, other->length);
}

/* A lower key means a lower value, so that most comparisons need not read the groups. */
static uint64_t sort_key(const struct sql_value *value)
{
    uint64_t bits = 0;
    bool is_number = value->kind == SQL_INTEGER || value->kind == SQL_REAL;
    if (is_number) {
        double real = (double)number_of(value) + 0.0; /* the sum turns -0.0 into 0 */
        memcpy(&bits, &real, sizeof bits);
        bits = real < 0 ? ~bits : bits | UINT64_C(1) << 63;
    } else if (value->bytes) {
        memcpy(&bits, value->bytes, min_u64(value->length, sizeof bits));
        bits = be64toh(bits);
    }
    return (uint64_t)(is_number ? SQL_INTEGER : value->kind) << 61 | bits >> 3;
}

static uint64_t hash_value(const struct sql_value *value)
{
    uint64_t hash = hash_mix(value->kind, (uint64_t)value->integer);
    return value->length ? hash_bytes(hash, value->bytes, value->length) : hash;
}

/* While hardly any value repeats, only a sample is looked up, which shows when that changes. */
static bool is_worth_a_lookup(const struct seen *seen, uint64_t hash)
{
    return seen->by_hash.count < SMALL_TABLE || hash % SAMPLED_SHARE == 0 ||
           seen->repeats > seen->by_hash.count / SAMPLED_SHARE;
}

static struct group *find_group(struct seen *seen, const struct sql_value *value)
{
    uint64_t hash = hash_value(value);
    bool looks_up = is_worth_a_lookup(seen, hash);
    struct group *first = looks_up ? address_map_get(&seen->by_hash, hash) : NULL;
    for (struct group *group = first; group; group = group->other) {
        if (compare_values(&group->value, value) == 0) {
            seen->repeats++;
            return group;
        }
    }
    struct group *group =
        arena_copy(&seen->arena, &(struct group){*value, .other = first}, sizeof *group);
    if (!group || (value->bytes &&
                   !(group->value.bytes = arena_copy(&seen->arena, value->bytes, value->length))))
        return NULL;
    return (!looks_up || address_map_put(&seen->by_hash, hash, group)) &&
                   vector_push(&seen->groups, (struct sorted_group){sort_key(value), group})
               ? group
               : NULL;
}

static bool evaluate_some(struct worker *worker, size_t job, void *context)
{
    struct grouper *grouper = context;
    size_t end = min_u64((job + 1) * IDS_PER_JOB, grouper->ids->count);
    for (size_t i = job * IDS_PER_JOB; i < end; i++) {
        address_t address = object_set_address(worker->heap->objects, grouper->ids->items[i]);
        struct sql_value value;
        if (!derived_column_evaluate(grouper->column, &grouper->state->evaluators[worker->index],
                                     address, &value) ||
            !(grouper->groups[i] = find_group(&grouper->seen[worker->index], &value)))
            return false;
        grouper->groups[i]->count++;
    }
    return true;
}

static int compare_groups(const void *left, const void *right)
{
    const struct sorted_group *first = left;
    const struct sorted_group *second = right;
    return first->key == second->key ? compare_values(&first->group->value, &second->group->value)
                                     : compare_u64(first->key, second->key);
}

static int compare_groups_downward(const void *left, const void *right)
{
    return -compare_groups(left, right);
}

static bool sort_seen(struct worker *worker, size_t index, void *context)
{
    (void)worker;
    struct grouper *grouper = context;
    vector_sort(&grouper->seen[index].groups, grouper->compare);
    return true;
}

/* Merges the workers' sorted groups. */
static bool list_groups(const struct grouper *grouper, struct grouping *grouping)
{
    size_t taken[MAX_WORKERS] = {0};
    for (;;) {
        const struct sorted_group *first = NULL;
        size_t source = 0;
        for (size_t i = 0; i < grouper->state->heap->worker_count; i++) {
            const struct seen *seen = &grouper->seen[i];
            if (taken[i] < seen->groups.count &&
                (!first || grouper->compare(&seen->groups.items[taken[i]], first) < 0)) {
                first = &seen->groups.items[taken[i]];
                source = i;
            }
        }
        if (!first)
            return true;
        if (!vector_push(&grouping->groups, *first))
            return false;
        taken[source]++;
    }
}

/* A counting sort. A value may have several groups; the first takes over the others. */
static void place_ids(const struct grouper *grouper, struct grouping *grouping)
{
    const struct sorted_group *first = NULL;
    uint32_t placed = 0;
    vector_for_each (each, &grouping->groups) {
        if (!first || compare_groups(first, each) != 0) {
            first = each;
            first->group->end = placed;
        }
        each->group->other = first->group;
        placed += each->group->count;
    }
    for (size_t i = 0; i < grouper->ids->count; i++)
        grouping->ids[grouper->groups[i]->other->end++] = grouper->ids->items[i];
}

bool grouping_make(struct query_state *state, const struct derived_column *column,
                   const id_list *ids, struct grouping *grouping)
{
    CLEANUP(free_pointer) struct group **groups = flat_array(ids->count, sizeof *groups);
    struct grouper grouper = {.state = state,
                              .column = column,
                              .ids = ids,
                              .groups = groups,
                              .compare =
                                  grouping->descends ? compare_groups_downward : compare_groups};
    state->is_parallel = true;
    bool is_made =
        groups && (grouping->ids = flat_array(ids->count, sizeof *grouping->ids)) &&
        heap_run(state->heap, "grouping", (ids->count + IDS_PER_JOB - 1) / IDS_PER_JOB,
                 evaluate_some, &grouper) &&
        heap_run(state->heap, "sorting groups", state->heap->worker_count, sort_seen, &grouper) &&
        list_groups(&grouper, grouping);
    state->is_parallel = false;
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        grouping->arenas[i] = grouper.seen[i].arena;
        address_map_free(&grouper.seen[i].by_hash);
        vector_free(&grouper.seen[i].groups);
    }
    if (is_made)
        place_ids(&grouper, grouping);
    return is_made;
}

void grouping_free(struct grouping *grouping)
{
    free(grouping->ids);
    vector_free(&grouping->groups);
    for (size_t i = 0; i < MAX_WORKERS; i++)
        arena_free(&grouping->arenas[i]);
    *grouping = (struct grouping){0};
}
