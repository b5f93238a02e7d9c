/* Writes the heap in V8's snapshot format, for the Memory panel of Chrome's DevTools. */
#pragma once

#include "heap/graph/graph.h"
#include "heap/holders/labels.h"
#include "report/export_file.h"

struct heapsnapshot_summary {
    uint64_t references; /* between objects */
    address_t oversized; /* an object whose size had to be cut to 32 bits, or 0 */
};

MUST_CHECK bool heapsnapshot_write(struct export_file *file, const struct graph *graph,
                                   struct labeler *labeler, bool shows_addresses,
                                   struct heapsnapshot_summary *summary);
