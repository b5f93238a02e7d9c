#include "target/process/page_log.h"

#include "target/process/pages.h"
#include "target/process/smaps.h"
#include "target/regions.h"

#include <errno.h>
#include <string.h>

enum {
    PAGES_PER_STEP = 4096
};

static const enum page_use use_of_state[PAGE_UNKNOWN + 1] = {
    [PAGE_EXCLUSIVE] = PAGES_PRIVATE,
    [PAGE_SHARED] = PAGES_SHARED,
    [PAGE_SWAPPED] = PAGES_SWAPPED,
};

static bool add_states(page_run_list *runs, address_t start, uint64_t page_size,
                       const uint8_t *states, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        end = run_end(states, first, count);
        struct page_run run = {start + first * page_size, start + end * page_size,
                               use_of_state[states[first]]};
        if (run.use != PAGES_ABSENT && !page_runs_add(runs, run))
            return false;
    }
    return true;
}

bool page_log_add(struct page_log *log, struct target *target, const struct batch *batch)
{
    LOCK_TARGET(target);
    return add_states(&log->runs, batch->piece.start, batch->page_size, batch->states,
                      batch->page_count);
}

bool page_log_note_swapped(struct page_log *log, struct target *target, const struct batch *batch)
{
    if (!memchr(batch->states, PAGE_SWAPPED, batch->page_count))
        return true;
    uint8_t states[BATCH_PAGES];
    for (size_t page = 0; page < batch->page_count; page++)
        states[page] = batch->states[page] == PAGE_SWAPPED ? PAGE_SWAPPED : PAGE_UNKNOWN;
    LOCK_TARGET(target);
    return add_states(&log->swapped, batch->piece.start, batch->page_size, states,
                      batch->page_count);
}

static bool look_up(page_run_list *runs, const struct target *target, const struct region *region,
                    address_t start, address_t end)
{
    uint64_t page_size = pages_size(target);
    while (start < end && (start = pages_skip_absent(target, start, end)) < end) {
        uint8_t states[PAGES_PER_STEP];
        size_t count = min_u64((end - start) / page_size, PAGES_PER_STEP);
        pages_look_up(target, region, start, count, states);
        if (!add_states(runs, start, page_size, states, count))
            return false;
        start += count * page_size;
    }
    return true;
}

/* A mapping with nothing in it is skipped, since an old kernel is slow to look through one. */
static bool look_up_the_rest(page_run_list *runs, struct target *target, const smaps_list *entries,
                             region_test *is_logged)
{
    size_t first = 0;
    vector_for_each (region, &target->regions) {
        while (first < entries->count && entries->items[first].end <= region->start)
            first++;
        if (is_logged && is_logged(target, region))
            continue;
        for (size_t i = first; i < entries->count && entries->items[i].start < region->end; i++) {
            const struct smaps_entry *entry = &entries->items[i];
            if (entry->private + entry->shared + entry->swapped &&
                !look_up(runs, target, region, max_u64(entry->start, region->start),
                         min_u64(entry->end, region->end)))
                return false;
        }
    }
    return true;
}

/* An old kernel shows the page of zeros only by leaving it out of a mapping's totals. */
static bool infer_zero_pages(const struct residency *residency, const struct smaps_entry *entry,
                             struct footprint logged, page_run_list *zeros)
{
    /* Pages that were shared at the pause are private now if the other process has ended since. */
    if (entry->shared ||
        entry->private > logged.bytes[PAGES_PRIVATE] + logged.bytes[PAGES_SHARED] / 2)
        return true;
    for (address_t at = entry->start; at < entry->end;) {
        struct page_run run = residency_run_at(residency, at);
        struct page_run part = {at, min_u64(run.end, entry->end), PAGES_ABSENT};
        if (run.use == PAGES_SHARED && !page_runs_add(zeros, part))
            return false;
        at = part.end;
    }
    return true;
}

/* A page that was only ever read maps the kernel's page of zeros, which looks like a shared one. */
static bool find_zero_pages(const struct target *target, const struct residency *residency,
                            const struct smaps_entry *entry, page_run_list *zeros)
{
    struct footprint logged = residency_footprint(residency, entry->start, entry->end);
    if (logged.bytes[PAGES_SHARED] <= entry->shared)
        return true;
    for (struct page_run found = {.end = entry->start}; found.end < entry->end;) {
        if (!pages_find_zero(target, found.end, entry->end, &found))
            return found.start > entry->start || infer_zero_pages(residency, entry, logged, zeros);
        if (!page_runs_add(zeros, found))
            return false;
    }
    return true;
}

bool page_log_finish(struct page_log *log, struct target *target, region_test *is_logged)
{
    CLEANUP(vector_free) smaps_list entries = {0};
    CLEANUP(vector_free) page_run_list zeros = {0};
    struct residency *residency = &target->residency;
    errno = 0;
    if (target->page_map < 0 || !smaps_read(target->live_thread, &entries) || !entries.count)
        return errno != ENOMEM || fail_no_memory();
    if (!look_up_the_rest(&log->runs, target, &entries, is_logged))
        return false;
    page_runs_sort(&log->runs);
    page_runs_sort(&log->swapped);
    vector_free(&residency->runs);
    *residency = (struct residency){RESIDENCY_MEASURED, log->runs, 0};
    log->runs = (page_run_list){0};

    vector_for_each (entry, &entries) {
        residency->proportional += entry->proportional;
        if (!find_zero_pages(target, residency, entry, &zeros))
            return false;
    }
    target->has_residency = page_runs_overlay(&residency->runs, &zeros) &&
                            page_runs_overlay(&residency->runs, &log->swapped);
    return target->has_residency;
}

void page_log_free(struct page_log *log)
{
    vector_free(&log->runs);
    vector_free(&log->swapped);
}
