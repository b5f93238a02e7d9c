/* Runs of pages by their use, and how much of a range of addresses has each use. */
#pragma once

#include "base/vector.h"

/* Snapshots store these numbers. */
enum page_use {
    PAGES_ABSENT, /* never touched, given back, or only in their file */
    PAGES_PRIVATE,
    PAGES_SHARED, /* resident, and mapped by another process too */
    PAGES_SWAPPED,
    PAGE_USE_COUNT,
};

struct page_run {
    address_t start;
    address_t end;
    uint64_t use; /* an enum page_use */
};

typedef VECTOR(struct page_run) page_run_list;

/* Appends a run, or lengthens the last if the new one continues it. */
MUST_CHECK bool page_runs_add(page_run_list *runs, struct page_run run);

/* Sorts runs that were added in any order, and joins those that continue one another. */
void page_runs_sort(page_run_list *runs);

/* Gives each page of `runs` the use that it has in `changes`, if any. Both lists are sorted. */
MUST_CHECK bool page_runs_overlay(page_run_list *runs, const page_run_list *changes);

/* An estimate covers only what the target's file holds, and calls each touched page private. */
enum residency_source {
    RESIDENCY_MEASURED,   /* by the kernel: of a process, or kept in a snapshot */
    RESIDENCY_FROM_HOLES, /* a kernel's core has a hole for each untouched page */
    RESIDENCY_FROM_ZEROS, /* a long run of zeros counts as untouched, even if it was written */
};

struct residency {
    enum residency_source source;
    page_run_list runs;    /* sorted and disjoint; absent pages have none */
    uint64_t proportional; /* the PSS, if it is measured */
};

/* Bytes by the use of their pages. */
struct footprint {
    uint64_t bytes[PAGE_USE_COUNT];
};

static inline uint64_t footprint_resident(struct footprint footprint)
{
    return footprint.bytes[PAGES_PRIVATE] + footprint.bytes[PAGES_SHARED];
}

static inline uint64_t footprint_touched(struct footprint footprint)
{
    return footprint_resident(footprint) + footprint.bytes[PAGES_SWAPPED];
}

static inline uint64_t footprint_size(struct footprint footprint)
{
    return footprint_touched(footprint) + footprint.bytes[PAGES_ABSENT];
}

static inline void footprint_add(struct footprint *sum, struct footprint part)
{
    for (size_t use = 0; use < PAGE_USE_COUNT; use++)
        sum->bytes[use] += part.bytes[use];
}

/* Takes the part away as far as the whole has it, and returns what was taken. */
struct footprint footprint_take(struct footprint *whole, struct footprint part);

/* These take one binary search, and a step for each run in the range. Any thread may call them. */

/* Returns the run around the address, or the absent pages between two runs. */
struct page_run residency_run_at(const struct residency *residency, address_t address);
struct footprint residency_footprint(const struct residency *residency, address_t start,
                                     address_t end);

/* Returns how many bytes of the range are resident or swapped. */
static inline uint64_t residency_touched(const struct residency *residency, address_t start,
                                         address_t end)
{
    return footprint_touched(residency_footprint(residency, start, end));
}
