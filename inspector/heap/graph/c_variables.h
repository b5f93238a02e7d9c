/* The C variables that point to an object. */
#pragma once

#include "heap/heap.h"

/* Appends the first few, as "cache in _ext.so", with commas between. */
void c_variables_append(struct heap *heap, address_t object, struct text *out);
