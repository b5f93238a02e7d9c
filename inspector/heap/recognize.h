/* Tells an object's header from any other bytes. */
#pragma once

#include "heap/heap.h"

/* The profile of the type that a word points to; NULL, with no error, if it points to none. */
struct profile *recognize_type(struct worker *worker, address_t word);

/* The profile of the live object whose header this is, or NULL. */
struct profile *recognize_header(struct worker *worker, const uint8_t *header);

/* The part of a block that its owner asked for. */
struct payload {
    address_t start;
    uint64_t size;
    const uint8_t *bytes;
};

/* Leaves out what the debug allocator puts around it. False if that says it is no object. */
bool recognize_payload(struct payload *payload);

/* The live object that the payload starts with, after its prefix. Leaves the id alone. */
bool recognize_object(struct worker *worker, struct payload payload, struct heap_object *found);

/* The profile of the dead object that waits there on its type's free list, or NULL. */
struct profile *recognize_spare(struct worker *worker, struct payload payload);
