#include "command/threads/values.h"

#include "command/ref.h"

enum {
    LONGEST_KEPT = 16 << 10,
    MOST_KEPT_BYTES = 8 << 20,
};

void value_printer_free(struct value_printer *values)
{
    address_map_free(&values->kept);
    arena_free(&values->arena);
    *values = (struct value_printer){0};
}

static const struct kept_ref *keep(struct value_printer *values, address_t address)
{
    struct repr_budget budget = values->budget;
    budget.bytes = min_u64(budget.bytes, LONGEST_KEPT);
    struct kept_ref *ref = arena_alloc(&values->arena, 1, sizeof *ref);
    values->has_failed =
        !ref || !kept_ref_make(values->request->python, address, budget, &values->arena, ref) ||
        !address_map_put(&values->kept, address, ref);
    if (values->has_failed)
        return NULL;
    values->kept_bytes += sizeof *ref + ref->repr.length;
    if (!values->damage)
        values->damage = ref->damage;
    return ref;
}

const struct kept_ref *value_printer_keep(struct value_printer *values, address_t address)
{
    const struct kept_ref *ref = address_map_get(&values->kept, address);
    if (!ref && address && !values->has_failed && values->kept_bytes < MOST_KEPT_BYTES)
        ref = keep(values, address);
    if (!address || (ref && (!ref->is_cut || values->budget.bytes <= LONGEST_KEPT)))
        return ref;
    values->needs_target = true;
    return NULL;
}

void value_print(struct value_printer *values, const char *key, address_t address)
{
    struct report *report = values->request->report;
    const struct kept_ref *ref = value_printer_keep(values, address);
    if (ref && ref->damage)
        report_incomplete(report, "%s", ref->damage);
    if (address && !ref && !values->has_failed)
        values->has_failed =
            !ref_report_inline(values->request, key, address, values->budget, NULL);
    else if (report_is_json(report))
        kept_ref_report(report, key, ref);
    else if (ref)
        report_append_string(report, ref->repr.bytes, ref->repr.length);
}
