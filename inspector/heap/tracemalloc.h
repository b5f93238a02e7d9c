/* Reads tracemalloc's tables, which say where Python code allocated each block. */
#pragma once

#include "heap/heap.h"

enum {
    MAX_TRACE_TABLES = 32
};

/* The traces of one domain. Domain 0 is Python's own; numpy, for one, has another. */
struct trace_table {
    address_t buckets;
    uint64_t bucket_count;
    uint32_t key_size; /* 0 from 3.9, where an entry only points to its trace */
    uint32_t domain;   /* set before 3.9, where all domains share their buckets */
};

struct tracemalloc {
    struct trace_table tables[MAX_TRACE_TABLES];
    size_t table_count; /* 0 if nothing is traced */
};

struct trace {
    address_t block;
    uint64_t size;
    address_t traceback;
    uint32_t domain; /* as in its table */
    address_t entry; /* tracemalloc's own memory for the trace */
    address_t value;
};

/* Finds the tables by their content, so it needs no symbols. `tracemalloc` starts zeroed. */
MUST_CHECK bool tracemalloc_find(struct heap *heap, struct tracemalloc *tracemalloc);

/* Visits every trace, on all workers at once. Damage is recorded in the heap. */
typedef bool trace_visit(struct worker *worker, const struct trace *trace, void *context);
MUST_CHECK bool tracemalloc_visit(struct heap *heap, const struct tracemalloc *tracemalloc,
                                  trace_visit *visit, void *context);

/* Finds the trace of the block that starts at the address. Without one, `traceback` is 0. */
MUST_CHECK bool tracemalloc_look_up(struct python *python, const struct tracemalloc *tracemalloc,
                                    address_t block, struct trace *trace);

struct traced_frame {
    const char *file; /* lives as long as `python` does */
    uint32_t line;
};

/* Reads a frame of a trace's traceback. Level 0 is the innermost. */
MUST_CHECK bool tracemalloc_read_frame(struct python *python, address_t traceback, uint32_t level,
                                       struct traced_frame *frame);

typedef VECTOR(struct traced_frame) traced_frames;

/* Lists the frames that allocated the block, innermost first; none if it is not traced. Damage is
 * recorded in the heap. */
MUST_CHECK bool tracemalloc_explain(struct heap *heap, address_t block, traced_frames *frames);
