/*
 * Bulk data is a long run of pages that hold no pointers, such as the inside of an array. Few
 * questions need it, so a capture leaves it out of the pause and keeps a checksum of each page from
 * just before. A page that is needed after all is read from the running process, and is used only
 * if it still has that checksum.
 *
 * Pages are numbered by their place in the capture's file.
 */
#pragma once

#include "target/process/batches.h"

/* The size field of a large block of malloc's, which shows whether the block is still there. */
struct block_header {
    address_t address;
    uint64_t word;
    uint64_t page;
};

struct address_range {
    address_t start;
    address_t end;
    uint64_t page; /* the number of its first page */
};

struct bulk_data {
    struct target *target;
    uint64_t page_count;
    uint8_t *is_omitted; /* by page */
    atomic_uint_least64_t found_bytes;
    VECTOR(struct block_header) headers; /* guarded by the target's lock */
    VECTOR(struct address_range) ranges; /* sorted: what the finished capture left out */
    uint32_t checksums[];                /* by page */
};

struct bulk_data *bulk_data_create(struct target *target, uint64_t page_count);
void bulk_data_destroy(struct bulk_data *data);

bool page_holds_pointers(const struct target *target, const uint8_t *page, uint64_t size);

/* Before the pause: marks the bulk data in a batch whose buffer holds its pages. */
MUST_CHECK bool bulk_data_find(struct bulk_data *data, const struct batch *batch);

/* During the pause: these clear the marks on memory that has been put to another use since. */
void bulk_data_check_headers(struct bulk_data *data);
void bulk_data_check_batch(struct bulk_data *data, const struct batch *batch);

/* After the pause: notes what is left out of a piece. The pieces come in order of address. */
MUST_CHECK bool bulk_data_add_ranges(struct bulk_data *data, const struct piece *piece);

/*
 * Narrows a window of the capture, which covers [address, address + size), until it has nothing
 * that was left out. What was left out of that range itself is fetched first.
 */
MUST_CHECK bool bulk_data_narrow(struct bulk_data *data, address_t address, uint64_t size,
                                 struct window *window);
