/*
 * Reads a process's memory without increasing its resident size. A plain read would un-share its
 * copy-on-write pages, and map the pages of its files that it has never used.
 */
#pragma once

#include "target/internal.h"

enum page_state {
    PAGE_UNTOUCHED, /* all zero */
    PAGE_IN_FILE,   /* not mapped yet, so the same as in the region's file */
    PAGE_EXCLUSIVE, /* in memory, and mapped by this process alone */
    PAGE_SHARED,    /* in memory, and mapped elsewhere too; or the kernel's page of zeros */
    PAGE_SWAPPED,
    PAGE_UNKNOWN,
};

/* Opens the files in /proc that the other functions need. False with errno set. */
bool pages_open(struct target *target);
void pages_close(struct target *target);

/* Returns the page size. This and the later functions also serve a host, whose pages are unknown.
 */
uint64_t pages_size(const struct target *target);

/* Fills in an enum page_state for each of `count` pages of one region. */
void pages_look_up(const struct target *target, const struct region *region, address_t start,
                   size_t count, uint8_t *states);

/* Returns an address in [start, end] before which no page is in memory or swapped out. */
address_t pages_skip_absent(const struct target *target, address_t start, address_t end);

/*
 * Finds the first pages of the range that were only ever read, and so map the kernel's page of
 * zeros. They are empty, at `end`, if there are none. False before Linux 6.7.
 */
bool pages_find_zero(const struct target *target, address_t start, address_t end,
                     struct page_run *found);

/* Reads pages that all have one state. Returns how many bytes it could read. */
size_t pages_read(struct target *target, const struct region *region, enum page_state state,
                  address_t address, uint8_t *buffer, size_t size);

/* The `fetch` of a local process. */
size_t pages_fetch(struct target *target, address_t address, void *buffer, size_t size);

/* Returns the end of the run of equal bytes that starts at `first`. */
static inline size_t run_end(const uint8_t *bytes, size_t first, size_t count)
{
    size_t end = first + 1;
    while (end < count && bytes[end] == bytes[first])
        end++;
    return end;
}
