/* Copies a process's memory to a file, as quickly as the machine allows. */
#pragma once

#include "target/internal.h"

/* One region's place in the file. */
struct piece {
    struct region *region;
    uint64_t offset;
    uint64_t saved; /* how much to copy; afterwards, how much was there up to the first gap */
};

struct pieces {
    struct piece *items;
    size_t count;
};

/* Whether a region holds state of the process that no file has, and is safe to read. */
bool region_is_private_state(struct target *target, const struct region *region);

/* How much of its private memory the process has touched: about what a copy takes on disk. */
uint64_t copy_estimate_size(const struct target *target);

/* Grows an empty file to hold the pieces. False with errno set. */
bool copy_prepare_file(int descriptor, uint64_t size);

/* Pages that are zero are left as holes. If a write fails, `*write_error` is its errno. */
MUST_CHECK bool copy_pieces(struct target *target, struct pieces pieces, int descriptor,
                            int *write_error);
