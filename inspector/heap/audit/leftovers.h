/*
 * An interpreter that ends frees its interned strings, whatever still refers to them; in a
 * free-threaded build also its constants (Objects/unicodeobject.c, Objects/codeobject.c). So the
 * objects that outlive it have dangling references, which are no fault, since nothing uses them.
 */
#pragma once

#include "heap/graph/roots.h"

struct leftovers {
    bool is_everything;  /* the main interpreter has ended, or has dropped its modules to do so */
    uint8_t *is_reached; /* by id, where only a subinterpreter has ended; else NULL */
};

/* `leftovers` starts zeroed. Its `is_reached` is the caller's to free. */
MUST_CHECK bool leftovers_find(struct heap *heap, const root_list *roots,
                               struct leftovers *leftovers);

/* Whether that explains a reference to a freed object. `former_type` is NULL if it is not known. */
bool leftovers_explain(const struct leftovers *leftovers, const struct python *python,
                       object_id holder, const char *former_type);
