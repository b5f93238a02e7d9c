/*
 * Names the variables of suspended greenlets, as starts for paths. They keep nothing alive, since
 * they belong to their greenlet; but often only an event loop's C code leads to that.
 */
#pragma once

#include "heap/graph/roots.h"

/* Appends roots of the kind ROOT_LOCAL. Damage is not a failure. */
MUST_CHECK bool greenlet_roots_list(struct heap *heap, root_list *roots);
