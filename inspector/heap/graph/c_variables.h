/* Names the C variables that point to an object. */
#pragma once

#include "heap/heap.h"

/* Appends the first few names, as "cache in _ext.so", separated by commas. */
void c_variables_append(struct heap *heap, address_t object, struct text *out);
