/* Processes ranges of a target's memory in batches, on several processors. */
#pragma once

#include "target/internal.h"

enum {
    BATCH_SIZE = 512 << 10, /* stays in a core's own cache between reading and writing */
    BATCH_PAGES = BATCH_SIZE / SMALLEST_PAGE,
};

/* Part of a region, and its place in a file. */
struct piece {
    struct region *region;
    address_t start;
    uint64_t size;
    uint64_t offset;
};

typedef VECTOR(struct piece) piece_list;

struct batch {
    struct piece piece;
    uint64_t page_size;
    size_t page_count;
    uint8_t states[BATCH_PAGES]; /* an enum page_state for each */
    uint8_t *buffer;             /* of BATCH_SIZE bytes, for the work's own use */
};

/* Runs on any thread. False, with the error set, ends the job. */
typedef bool batch_work(struct batch *batch, void *context);

/* Calls `work` for each batch of the pieces, except those that have only untouched pages. */
MUST_CHECK bool batches_run(struct target *target, const piece_list *pieces, const char *stage,
                            batch_work *work, void *context);
