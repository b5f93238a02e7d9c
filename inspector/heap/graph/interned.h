/* The interpreter's dict of interned strings. */
#pragma once

#include "heap/heap.h"

/* The one that a state struct of an interpreter points to, as from 3.12; or 0. */
address_t interned_find_in_state(struct heap *heap, address_t interpreter);

/* The one that a static variable of the interpreter's binary points to; or 0. */
address_t interned_find_in_statics(struct heap *heap);
