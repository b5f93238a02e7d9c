#include "heap/audit/baseline.h"

#include "object/type_name.h"
#include "target/relation.h"

#include <ctype.h>

/* A leak or a finding, of the new heap or of the baseline. */
struct item {
    uint64_t key; /* a hash of what two processes would agree on */
    address_t address;
    bool *is_matched; /* NULL for an item of the baseline */
};

typedef VECTOR(struct item) item_list;

static uint64_t hash_without_addresses(uint64_t hash, const char *text)
{
    while (*text) {
        bool is_address = text[0] == '0' && text[1] == 'x';
        hash = hash_mix(hash, (uint8_t)*text++);
        if (is_address)
            for (text++; isxdigit((uint8_t)*text);)
                text++;
    }
    return hash;
}

static int compare_items(const void *left, const void *right)
{
    const struct item *first = left;
    const struct item *second = right;
    if (first->key != second->key)
        return compare_u64(first->key, second->key);
    if (first->address != second->address)
        return compare_u64(first->address, second->address);
    return !second->is_matched - !first->is_matched;
}

/* Matches each item of the baseline with a new item of equal key, at its address if possible. */
static void match(item_list *list)
{
    struct item *items = list->items;
    vector_sort(list, compare_items);
    for (size_t first = 0, end = 0; first < list->count; first = end) {
        size_t unmatched = 0;
        for (; end < list->count && items[end].key == items[first].key; end++) {
            if (!items[end].is_matched) {
                unmatched++;
            } else if (end > first && !items[end - 1].is_matched &&
                       items[end - 1].address == items[end].address) {
                *items[end].is_matched = true;
                unmatched--;
            }
        }
        for (size_t i = first; unmatched && i < end; i++) {
            if (items[i].is_matched && !*items[i].is_matched) {
                *items[i].is_matched = true;
                unmatched--;
            }
        }
    }
}

static const char *name_of(const struct leaks *leaks, address_t class)
{
    return tally_name(leaks->heap->python, &(struct tally){.class = class});
}

static bool add_leaks(item_list *items, const struct leaks *leaks, enum leak_kind kind,
                      bool *is_matched)
{
    vector_for_each (leak, &leaks->of[kind].objects) {
        struct item item = {hash_without_addresses(0, name_of(leaks, leak->class)), leak->object,
                            is_matched ? is_matched++ : NULL};
        if (!vector_push(items, item))
            return false;
    }
    return true;
}

bool baseline_subtract_leaks(struct leaks *leaks, const struct leaks *old)
{
    for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++) {
        struct leak_list *list = &leaks->of[kind];
        CLEANUP(vector_free) item_list items = {0};
        CLEANUP(free_pointer) bool *is_matched = flat_array(list->objects.count, sizeof(bool));
        if (!is_matched || !add_leaks(&items, old, kind, NULL) ||
            !add_leaks(&items, leaks, kind, is_matched))
            return false;
        match(&items);
        size_t kept = 0;
        for (size_t i = 0; i < list->objects.count; i++) {
            if (!is_matched[i])
                list->objects.items[kept++] = list->objects.items[i];
        }
        list->objects.count = kept;
        if (!leak_list_tally(leaks->heap, list))
            return false;
    }
    return true;
}

static bool add_findings(item_list *items, const struct audit *audit, bool *is_matched)
{
    vector_for_each (finding, &audit->findings) {
        struct item item = {hash_without_addresses(finding->kind, finding->message),
                            finding->address, is_matched ? is_matched++ : NULL};
        if (!vector_push(items, item))
            return false;
    }
    return true;
}

bool baseline_subtract_findings(const struct audit *audit, const struct audit *old,
                                struct audit *fresh)
{
    CLEANUP(vector_free) item_list items = {0};
    CLEANUP(free_pointer) bool *is_matched = flat_array(audit->findings.count, sizeof(bool));
    if (!is_matched || !add_findings(&items, old, NULL) || !add_findings(&items, audit, is_matched))
        return false;
    match(&items);
    fresh->is_cut = audit->is_cut;
    for (size_t i = 0; i < audit->findings.count; i++) {
        if (!is_matched[i] && !vector_push(&fresh->findings, audit->findings.items[i]))
            return false;
    }
    return true;
}

static const struct excess *excess_of(const struct leaks *leaks, address_t object)
{
    const struct excess *excess = vector_last_at_most(&leaks->excesses, object, object);
    return excess && excess->object == object ? excess : NULL;
}

/* Scores an instance by the references that it gained. Unexplained ones score the highest. */
static int64_t gain_of(const struct excess *excess, const struct excess *before)
{
    int64_t references = excess->references - (before ? before->references : 0);
    int64_t unexplained = excess->unexplained - (before ? before->unexplained : 0);
    return unexplained > 0 && references > 0 ? unexplained + INT32_MAX : references;
}

static bool list_changes(const struct leaks *leaks, const struct leaks *old,
                         reference_growth_list *growth)
{
    CLEANUP(address_map_free) struct address_map listed = {0};
    vector_for_each (leak, &leaks->of[LEAK_COUNT].objects) {
        if (!address_map_put(&listed, leak->object, leak))
            return false;
    }
    vector_for_each (excess, &old->excesses) {
        struct reference_growth loss = {name_of(old, excess->class), -excess->references,
                                        .unexplained = -excess->unexplained};
        if (!vector_push(growth, loss))
            return false;
    }
    vector_for_each (excess, &leaks->excesses) {
        struct reference_growth gain = {name_of(leaks, excess->class), excess->references,
                                        excess->unexplained, excess->object,
                                        gain_of(excess, excess_of(old, excess->object))};
        if (!address_map_get(&listed, excess->object) && !vector_push(growth, gain))
            return false;
    }
    return true;
}

static int compare_types(const void *left, const void *right)
{
    const struct reference_growth *first = left;
    const struct reference_growth *second = right;
    int order = strcmp(first->type, second->type);
    return order ? order : compare_u64(first->example, second->example);
}

static int compare_gains(const void *left, const void *right)
{
    const struct reference_growth *first = left;
    const struct reference_growth *second = right;
    if (first->unexplained != second->unexplained)
        return first->unexplained < second->unexplained ? 1 : -1;
    if (first->references != second->references)
        return first->references < second->references ? 1 : -1;
    return compare_types(left, right);
}

static int64_t count_instances(const struct leaks *leaks, const char *name)
{
    int64_t count = 0;
    vector_for_each (tally, &leaks->heap->census)
        count += strcmp(name_of(leaks, tally->class), name) == 0 ? tally->count : 0;
    return count;
}

static bool is_opaque(struct heap *heap, address_t class)
{
    struct profile *profile = profile_of_type(heap->workers, class);
    return profile && profile_is_opaque(profile) && type_is_from_c(heap->python, profile->type);
}

/*
 * Each instance of a C type may count a reference to C state that they all share, and store no
 * pointer to it. SWIG's wrappers keep their capsule alive in that way.
 */
static bool matches_new_instances(const struct leaks *leaks, const struct leaks *old,
                                  const struct reference_growth *sum)
{
    const struct excess *example = excess_of(leaks, sum->example);
    if (!example || example->references < sum->references ||
        !is_opaque(leaks->heap, example->class))
        return false;
    vector_for_each (tally, &leaks->heap->census) {
        if (tally->count >= sum->references && is_opaque(leaks->heap, tally->class) &&
            tally->count - count_instances(old, name_of(leaks, tally->class)) == sum->references)
            return true;
    }
    return false;
}

bool baseline_find_growth(const struct leaks *leaks, const struct leaks *old,
                          reference_growth_list *growth)
{
    if (!list_changes(leaks, old, growth))
        return false;
    struct reference_growth *items = growth->items;
    bool is_same_process =
        target_relation(old->heap->python->target, leaks->heap->python->target).kinship ==
        KINSHIP_SAME_PROCESS;
    size_t kept = 0;
    vector_sort(growth, compare_types);
    for (size_t i = 0; i < growth->count;) {
        struct reference_growth sum = {.type = items[i].type};
        for (; i < growth->count && strcmp(items[i].type, sum.type) == 0; i++) {
            sum.references += items[i].references;
            sum.unexplained += items[i].unexplained;
            if (!sum.example || items[i].example_gain > sum.example_gain) {
                sum.example = items[i].example;
                sum.example_gain = items[i].example_gain;
            }
        }
        if (sum.references <= 0)
            continue;
        /* A stale pointer that has gone since the baseline is no new reference. */
        sum.unexplained = sum.unexplained < 0 ? 0
                                              : (int64_t)min_u64((uint64_t)sum.unexplained,
                                                                 (uint64_t)sum.references);
        /* Which names the interpreter's caches keep depends on addresses, which differ by run. */
        bool is_chance = !is_same_process && strcmp(sum.type, "str") == 0;
        if (sum.unexplained && (is_chance || matches_new_instances(leaks, old, &sum)))
            sum.unexplained = 0;
        items[kept++] = sum;
    }
    growth->count = kept;
    vector_sort(growth, compare_gains);
    return true;
}
