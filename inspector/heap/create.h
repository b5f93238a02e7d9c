/* Builds the index of a target's objects. */
#pragma once

#include "heap/heap.h"

/* Captures a live target, which then continues. The heap must not outlive `python`. */
struct heap *heap_create(struct python *python);
void heap_destroy(struct heap *heap);
