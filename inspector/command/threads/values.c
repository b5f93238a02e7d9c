#include "command/threads/values.h"

#include "command/kept_ref.h"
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

static bool is_whole(const struct value_printer *values, const struct kept_ref *ref)
{
    return ref && (!ref->is_cut || values->budget.bytes <= LONGEST_KEPT);
}

bool value_printer_keep(struct value_printer *values, address_t address)
{
    if (!address || address_map_get(&values->kept, address))
        return true;
    struct kept_ref *ref = NULL;
    if (values->kept_bytes < MOST_KEPT_BYTES) {
        struct repr_budget budget = values->budget;
        budget.bytes = min_u64(budget.bytes, LONGEST_KEPT);
        if (!(ref = arena_alloc(&values->arena, 1, sizeof *ref)) ||
            !kept_ref_make(values->request->python, address, budget, &values->arena, ref) ||
            !address_map_put(&values->kept, address, ref))
            return false;
        values->kept_bytes += sizeof *ref + ref->repr.length;
        if (!values->damage)
            values->damage = ref->damage;
    }
    values->needs_target |= !is_whole(values, ref);
    return true;
}

bool value_print(struct value_printer *values, const char *key, address_t address)
{
    struct report *report = values->request->report;
    if (!value_printer_keep(values, address))
        return false;
    const struct kept_ref *ref = address_map_get(&values->kept, address);
    if (address && !is_whole(values, ref))
        return ref_report_inline(values->request, key, address, values->budget, NULL);
    if (ref && ref->damage)
        report_incomplete(report, "%s", ref->damage);
    if (report_is_json(report))
        kept_ref_report(report, key, ref);
    else if (ref)
        report_append_string(report, ref->repr.bytes, ref->repr.length);
    return true;
}
