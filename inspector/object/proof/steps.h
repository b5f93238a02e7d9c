/* The steps of the proof, in their order. Each of the later ones is false only out of memory. */
#pragma once

#include "layout/relocation.h"
#include "object/read.h"

/* These three fail with the disagreement, which proof_make() puts into a whole message. */
MUST_CHECK bool prove_gc_head(struct python *python); /* before any type is read with its size */
MUST_CHECK bool prove_objects(struct python *python);
MUST_CHECK bool prove_debug_offsets(struct python *python);

MUST_CHECK bool locate_in_runtime(struct python *python);
MUST_CHECK bool locate_in_interpreter(struct python *python);
MUST_CHECK bool locate_in_threads(struct python *python);
void prove_mimalloc(struct python *python);

/* From 3.13: adds a mark for each field of this struct whose offset the target states. */
MUST_CHECK bool mark_debug_offsets(struct python *python, const struct shape *shape,
                                   mark_list *marks);

/* From 3.13: sizeof(PyThreadState) as the target states it; else 0. */
uint64_t stated_thread_state_size(struct python *python);

/* Whether an interpreter's state lies there. It serves before that struct's fields are found. */
bool is_interpreter(struct python *python, address_t address);
