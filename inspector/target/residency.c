/* Gives a target its residency: from the kernel if that can be had, or else from its file. */
#include "target/residency.h"

#include "target/process/bulk_data.h"
#include "target/process/page_log.h"
#include "target/regions.h"

enum {
    SHORTEST_UNTOUCHED = 1 << 20, /* fewer zeros than this are more likely to have been written */
    ZERO_STRIDE = 64 << 10,       /* how far apart the pages lie that confirm a long run */
};

/* A part of one region that the target's file holds. */
struct stretch {
    struct target *target;
    address_t start;
    address_t end;
    uint64_t offset;
};

static off_t offset_of(const struct stretch *stretch, address_t address)
{
    return (off_t)(stretch->offset + (address - stretch->start));
}

/* Returns the address at which SEEK_DATA or SEEK_HOLE stops, or the end. */
static address_t seek(const struct stretch *stretch, address_t from, int whence)
{
    off_t found = lseek(stretch->target->descriptor, offset_of(stretch, from), whence);
    return found < 0 ? stretch->end
                     : stretch->start + min_u64((uint64_t)found - stretch->offset,
                                                stretch->end - stretch->start);
}

static bool add_data(page_run_list *runs, const struct stretch *stretch)
{
    for (address_t at = stretch->start; (at = seek(stretch, at, SEEK_DATA)) < stretch->end;) {
        struct page_run run = {at, max_u64(seek(stretch, at, SEEK_HOLE), at + 1), PAGES_PRIVATE};
        if (!page_runs_add(runs, run))
            return false;
        at = run.end;
    }
    return true;
}

/* The page is read, since to map it would count towards our own resident size. */
static bool is_zero(const struct stretch *stretch, address_t page)
{
    uint8_t bytes[SMALLEST_PAGE];
    return stretch->end - page >= sizeof bytes &&
           pread(stretch->target->descriptor, bytes, sizeof bytes, offset_of(stretch, page)) ==
               sizeof bytes &&
           bytes_are_zero(bytes, sizeof bytes);
}

/* Returns where the zeros end that go on at `at`. Once they are long, it only samples them. */
static address_t skip_zeros(const struct stretch *stretch, address_t start, address_t at)
{
    while (at < stretch->end && is_zero(stretch, at)) {
        address_t data = seek(stretch, at, SEEK_DATA);
        at += max_u64((data - at) & -(uint64_t)SMALLEST_PAGE, SMALLEST_PAGE);
        if (at - start >= SHORTEST_UNTOUCHED && stretch->end - at > ZERO_STRIDE &&
            is_zero(stretch, at + ZERO_STRIDE))
            at += ZERO_STRIDE;
    }
    return at;
}

/* Any long run of zeros covers one of the probes, so other data costs a page in each megabyte. */
static bool add_all_but_zeros(page_run_list *runs, const struct stretch *stretch)
{
    address_t done = stretch->start;
    for (address_t end = done; stretch->end - end >= SHORTEST_UNTOUCHED;) {
        address_t start = end += SHORTEST_UNTOUCHED - SMALLEST_PAGE;
        if (!is_zero(stretch, start))
            continue;
        while (start > done && is_zero(stretch, start - SMALLEST_PAGE))
            start -= SMALLEST_PAGE;
        end = skip_zeros(stretch, start, end);
        if (end - start < SHORTEST_UNTOUCHED)
            continue;
        if (!page_runs_add(runs, (struct page_run){done, start, PAGES_PRIVATE}))
            return false;
        done = end;
    }
    return page_runs_add(runs, (struct page_run){done, stretch->end, PAGES_PRIVATE});
}

/*
 * A file's clean pages are left out, because they are saved whether the process used them or not.
 * To save shared memory, the kernel fills its holes with zeros.
 */
static bool estimate_region(struct target *target, const struct region *region)
{
    const struct window *first = vector_last_at_most(&target->extents, start, region->start);
    for (size_t i = first ? (size_t)(first - target->extents.items) : 0;
         region->writable && i < target->extents.count &&
         target->extents.items[i].start < region->end;
         i++) {
        const struct window *extent = &target->extents.items[i];
        struct stretch stretch = {target, max_u64(extent->start, region->start),
                                  min_u64(extent->start + extent->size, region->end), 0};
        stretch.offset =
            (uint64_t)(extent->bytes - target->file.bytes) + (stretch.start - extent->start);
        if (stretch.start < stretch.end &&
            !(target->is_kernel_core && !region->path ? add_data : add_all_but_zeros)(
                &target->residency.runs, &stretch))
            return false;
    }
    return true;
}

/* What a capture left out is a hole in its file, and was touched. */
static bool add_bulk_data(page_run_list *runs, const struct bulk_data *data)
{
    CLEANUP(vector_free) page_run_list omitted = {0};
    vector_for_each (range, &data->ranges)
        if (!page_runs_add(&omitted, (struct page_run){range->start, range->end, PAGES_ABSENT}))
            return false;
    if (!page_runs_overlay(runs, &omitted))
        return false;
    vector_for_each (run, &omitted)
        if (!page_runs_add(runs, (struct page_run){run->start, run->end, PAGES_PRIVATE}))
            return false;
    page_runs_sort(runs);
    return true;
}

static bool estimate(struct target *target)
{
    vector_free(&target->residency.runs);
    target->residency = (struct residency){.source = target->is_kernel_core ? RESIDENCY_FROM_HOLES
                                                                            : RESIDENCY_FROM_ZEROS};
    vector_for_each (region, &target->regions)
        if (!estimate_region(target, region))
            return false;
    target->has_residency =
        !target->bulk_data || add_bulk_data(&target->residency.runs, target->bulk_data);
    return target->has_residency;
}

const struct residency *target_residency(struct target *target)
{
    LOCK_TARGET(target);
    CLEANUP(page_log_free) struct page_log log = {0};
    if (!target->has_residency && !target->is_captured && !page_log_finish(&log, target, NULL))
        return NULL;
    return target->has_residency || estimate(target) ? &target->residency : NULL;
}
