/* Copies a process's memory to a file, with as little of the work as possible inside the pause. */
#pragma once

#include "target/process/bulk_data.h"
#include "target/process/page_log.h"

/* Addresses that map to the file one to one, with room for the regions there to grow. */
struct area {
    address_t start;
    address_t end;
    uint64_t offset;
};

/* The caller sets the first group of fields, and zeroes the rest. */
struct copy {
    struct target *target;
    int descriptor;        /* of an empty file; pages that are zero stay holes in it */
    uint64_t first_offset; /* the file's start is left to the caller */
    bool omits_undumped;   /* what the process keeps out of cores */
    bool omits_bulk_data;

    piece_list saved;            /* what the file holds, in order of address */
    uint64_t size;               /* of the file */
    struct bulk_data *bulk_data; /* the caller may take it */
    struct mapped_file mapping;  /* of the prepared start of the file; the caller may take it */
    atomic_int write_error;      /* an errno, if writing the file failed */

    VECTOR(struct area) areas;
    uint8_t *is_prepared; /* by page of the mapping: it is in the page cache, and mapped */
    piece_list unreadable;
    struct page_log log;
};

/* Returns how much private memory the process has touched, which is about the size of a copy. */
uint64_t copy_estimate_size(const struct target *target);

/* Returns a low estimate of the pause for a copy of that size. */
uint64_t copy_estimate_microseconds(uint64_t size);

/*
 * Copies all memory that no file holds, at one moment, and leaves the target with the residency of
 * that moment. A process is paused and then resumed.
 */
MUST_CHECK bool copy_state(struct copy *copy);

/* Adds the code and constants of the modules, which need no pause. */
MUST_CHECK bool copy_constants(struct copy *copy);

void copy_free(struct copy *copy);
