/* Finds the objects that gc.freeze() has hidden from the collector. */
#pragma once

#include "heap/heap.h"

struct frozen {
    struct heap *heap;
    bool *by_id; /* NULL if there are none, and in a free-threaded build, where each has a flag */
};

/* `frozen` starts zeroed. Damage is no failure. */
MUST_CHECK bool frozen_find(struct heap *heap, struct frozen *frozen);
void frozen_free(struct frozen *frozen);

bool frozen_has(const struct frozen *frozen, const struct heap_object *found);
