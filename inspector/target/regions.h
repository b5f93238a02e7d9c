/* The mappings of a target's address space. */
#pragma once

#include "target/target.h"

enum region_kind {
    REGION_ANONYMOUS,
    REGION_FILE,
    REGION_HEAP,   /* what brk() gave; a core does not record it, so there it is inferred */
    REGION_STACK,  /* of the main thread; other threads' stacks are anonymous */
    REGION_KERNEL, /* [vdso], [vvar] and the like */
};

struct region {
    address_t start;
    address_t end;
    enum region_kind kind;
    const char *path; /* of a REGION_FILE, without " (deleted)"; else NULL */
    uint64_t file_offset;
    uint64_t inode; /* only a process has it */
    uint64_t saved; /* how many bytes from the start a core or a capture holds; else all readable */
    bool readable;  /* gcore calls everything readable */
    bool writable;
    bool executable;
    bool shared; /* a core does not record it */
    bool deleted;
    bool is_undumped; /* marked MADV_DONTDUMP; read only for a snapshot */
};

struct regions {
    const struct region *items;
    size_t count;
};

/* Sorted and disjoint; valid as long as a window. None for a remote host that gave no maps. */
struct regions target_regions(struct target *target);

bool region_is_anonymous(const struct region *region); /* private, and zero until written */

/* Whether the region is of a file that exists only in memory, as MAP_SHARED | MAP_ANONYMOUS is. */
bool region_is_shared_memory(const struct region *region);

/* NULL if nothing is mapped there. */
const struct region *target_region_at(const struct target *target, address_t address);
