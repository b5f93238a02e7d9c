/* The pointers to objects that C code keeps: in variables, stacks, registers and its own blocks. */
#pragma once

#include "heap/heap.h"

/* By id: whether any such word points to it. The caller frees it. NULL on failure. */
uint8_t *foreign_pointers_find(struct heap *heap);
