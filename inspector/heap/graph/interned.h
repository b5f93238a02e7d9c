/* Finds the interpreter's dict of interned strings. */
#pragma once

#include "heap/heap.h"

/* Returns the dict, or 0. From 3.12 the interpreter's state points to it; before, a static does. */
address_t interned_find(struct heap *heap, address_t interpreter, bool is_main);
