/* Reads what /proc/PID/smaps says of each mapping. */
#pragma once

#include "base/vector.h"

#include <sys/types.h>

/* The sizes are in bytes, and include huge pages. */
struct smaps_entry {
    address_t start;
    address_t end;
    uint64_t private;
    uint64_t shared;
    uint64_t swapped;
    uint64_t proportional;
    bool is_undumped; /* marked MADV_DONTDUMP */
};

typedef VECTOR(struct smaps_entry) smaps_list;

/* Fills an empty list, in order of address. False with errno set. */
MUST_CHECK bool smaps_read(pid_t thread, smaps_list *entries);
