/*
 * Recognises the harmless dangling references in objects that outlive their interpreter. An
 * interpreter that ends frees its interned strings, whatever still refers to them, and in a
 * free-threaded build also its constants (Objects/unicodeobject.c, Objects/codeobject.c).
 */
#pragma once

#include "heap/graph/roots.h"

struct ended_interpreter {
    bool is_everything;  /* the main interpreter has ended, or has dropped its modules */
    uint8_t *is_reached; /* by id, where only a subinterpreter has ended; else NULL */
};

/* `ended` starts zeroed. Its `is_reached` is the caller's to free. */
MUST_CHECK bool ended_interpreter_find(struct heap *heap, const root_list *roots,
                                       struct ended_interpreter *ended);

/* Whether an ended interpreter explains a dangling reference. `former_type` may be NULL. */
bool ended_interpreter_explains(const struct ended_interpreter *ended, const struct python *python,
                                object_id holder, const char *former_type);
