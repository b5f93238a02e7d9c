#include "target/footprint.h"

struct footprint footprint_take(struct footprint *whole, struct footprint part)
{
    for (size_t use = 0; use < PAGE_USE_COUNT; use++) {
        part.bytes[use] = min_u64(part.bytes[use], whole->bytes[use]);
        whole->bytes[use] -= part.bytes[use];
    }
    return part;
}

static size_t first_ending_after(const page_run_list *runs, address_t address)
{
    const struct page_run *before = vector_last_at_most(runs, end, address);
    return before ? (size_t)(before - runs->items) + 1 : 0;
}

static bool continues(const struct page_run *last, struct page_run run)
{
    return last->end == run.start && last->use == run.use;
}

bool page_runs_add(page_run_list *runs, struct page_run run)
{
    if (run.start >= run.end)
        return true;
    if (!runs->count || !continues(&runs->items[runs->count - 1], run))
        return vector_push(runs, run);
    runs->items[runs->count - 1].end = run.end;
    return true;
}

void page_runs_sort(page_run_list *runs)
{
    size_t kept = 0;
    vector_sort_by(runs, start);
    vector_for_each (run, runs) {
        if (kept && continues(&runs->items[kept - 1], *run))
            runs->items[kept - 1].end = run->end;
        else
            runs->items[kept++] = *run;
    }
    runs->count = kept;
}

/* Between two runs, the use is PAGE_USE_COUNT. */
static struct page_run run_at(const page_run_list *runs, address_t address)
{
    size_t index = first_ending_after(runs, address);
    address_t next = index < runs->count ? runs->items[index].start : UINT64_MAX;
    if (index < runs->count && next <= address)
        return runs->items[index];
    return (struct page_run){index ? runs->items[index - 1].end : 0, next, PAGE_USE_COUNT};
}

bool page_runs_overlay(page_run_list *runs, const page_run_list *changes)
{
    CLEANUP(vector_free) page_run_list earlier = *runs;
    *runs = (page_run_list){0};
    vector_for_each (run, &earlier) {
        for (struct page_run part = {.end = run->start}; part.end < run->end;) {
            struct page_run change = run_at(changes, part.end);
            part = (struct page_run){part.end, min_u64(change.end, run->end),
                                     change.use == PAGE_USE_COUNT ? run->use : change.use};
            if (part.use != PAGES_ABSENT && !page_runs_add(runs, part))
                return false;
        }
    }
    return true;
}

struct page_run residency_run_at(const struct residency *residency, address_t address)
{
    struct page_run run = run_at(&residency->runs, address);
    if (run.use == PAGE_USE_COUNT)
        run.use = PAGES_ABSENT;
    return run;
}

struct footprint residency_footprint(const struct residency *residency, address_t start,
                                     address_t end)
{
    const page_run_list *runs = &residency->runs;
    struct footprint footprint = {0};
    if (start >= end)
        return footprint;
    for (size_t i = first_ending_after(runs, start); i < runs->count && runs->items[i].start < end;
         i++) {
        const struct page_run *run = &runs->items[i];
        footprint.bytes[run->use] += min_u64(run->end, end) - max_u64(run->start, start);
    }
    footprint.bytes[PAGES_ABSENT] = end - start - footprint_touched(footprint);
    return footprint;
}
