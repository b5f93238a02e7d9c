/* The steps of proof_make(), in order. The locate_ steps fail only when memory runs out. */
#pragma once

#include "layout/relocation.h"
#include "object/read.h"

/* The prove_ steps fail with the disagreement, which proof_make() puts into a whole message. */
MUST_CHECK bool prove_gc_head(struct python *python); /* before any type is read with its size */
MUST_CHECK bool prove_objects(struct python *python);
MUST_CHECK bool prove_debug_offsets(struct python *python);

MUST_CHECK bool locate_in_runtime(struct python *python);
MUST_CHECK bool locate_in_interpreter(struct python *python);
MUST_CHECK bool locate_in_threads(struct python *python);
void prove_mimalloc(struct python *python);

/* Adds a mark for each field of this struct whose offset the target states, from 3.13. */
MUST_CHECK bool mark_debug_offsets(struct python *python, const struct shape *shape,
                                   mark_list *marks);

/* Returns sizeof(PyThreadState) as the target states it from 3.13, or else 0. */
uint64_t stated_thread_state_size(struct python *python);

/* Whether an interpreter's state is at the address. Its fields need not be located yet. */
bool is_interpreter(struct python *python, address_t address);
