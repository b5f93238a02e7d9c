#include "heap/memory_growth.h"

static bool add_region(struct memory_growth *growth, const struct memory_region *region,
                       bool is_new)
{
    struct region_change *change = NULL;
    vector_for_each (known, &growth->changes)
        if (strcmp(known->region->name, region->name) == 0)
            change = known;
    if (!change) {
        if (!vector_push(&growth->changes, (struct region_change){.region = region}))
            return false;
        change = &growth->changes.items[growth->changes.count - 1];
        change->has_touched = growth->has_resident || region->cause != CAUSE_FILES;
    }
    int64_t sign = is_new ? 1 : -1;
    change->bytes += sign * (int64_t)region->bytes;
    change->resident += sign * (int64_t)footprint_resident(region->footprint);
    if (change->has_touched)
        change->touched += sign * (int64_t)footprint_touched(region->footprint);
    if (is_new) {
        change->new_bytes += region->bytes;
        footprint_add(&change->new_footprint, region->footprint);
    }
    return true;
}

static int compare_changes(const void *left, const void *right)
{
    const struct region_change *first = left;
    const struct region_change *second = right;
    if (first->touched != second->touched)
        return first->touched < second->touched ? 1 : -1;
    return strcmp(first->region->name, second->region->name);
}

bool memory_growth_find(struct heap_cache *old, struct heap_cache *new,
                        struct memory_growth *growth)
{
    if (!memory_regions_find(old, &growth->old) || !memory_regions_find(new, &growth->new))
        return false;
    growth->has_resident = growth->old.residency->source == RESIDENCY_MEASURED &&
                           growth->new.residency->source == RESIDENCY_MEASURED;
    vector_for_each (region, &growth->new.all)
        if (!add_region(growth, region, true))
            return false;
    vector_for_each (region, &growth->old.all)
        if (!add_region(growth, region, false))
            return false;
    vector_for_each (change, &growth->changes) {
        growth->resident += change->resident;
        growth->touched += change->touched;
    }
    vector_sort(&growth->changes, compare_changes);
    return true;
}

void memory_growth_free(struct memory_growth *growth)
{
    memory_regions_free(&growth->old);
    memory_regions_free(&growth->new);
    vector_free(&growth->changes);
}
