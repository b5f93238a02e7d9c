#include "command/threads/values.h"

enum {
    LONGEST_KEPT = 16 << 10,
    MOST_KEPT_BYTES = 8 << 20,
};

void value_cache_free(struct value_cache *values)
{
    address_map_free(&values->kept);
    arena_free(&values->arena);
    *values = (struct value_cache){0};
}

static const struct kept_ref *keep(struct value_cache *values, address_t address)
{
    struct repr_budget budget = values->budget;
    budget.bytes = min_u64(budget.bytes, LONGEST_KEPT);
    struct kept_ref *ref = arena_alloc(&values->arena, 1, sizeof *ref);
    if (!ref || !kept_ref_make(values->request->python, address, budget, &values->arena, ref) ||
        !address_map_put(&values->kept, address, ref)) {
        report_stop(values->request->report);
        return NULL;
    }
    values->kept_bytes += sizeof *ref + ref->repr.length;
    if (!values->damage)
        values->damage = ref->damage;
    return ref;
}

const struct kept_ref *value_cache_keep(struct value_cache *values, address_t address)
{
    const struct kept_ref *ref = address_map_get(&values->kept, address);
    if (!ref && address && report_is_open(values->request->report) &&
        values->kept_bytes < MOST_KEPT_BYTES)
        ref = keep(values, address);
    if (!address || (ref && (!ref->is_cut || values->budget.bytes <= LONGEST_KEPT)))
        return ref;
    values->needs_target = true;
    return NULL;
}

void value_add(struct value_cache *values, address_t address)
{
    const struct kept_ref *ref = value_cache_keep(values, address);
    if (ref)
        ref_add_kept(values->request->report, ref);
    else
        ref_add(values->request, address, values->budget);
}

void value_report(struct value_cache *values, const char *key, address_t address)
{
    report_record_if (values->request->report, key, address)
        value_add(values, address);
}
