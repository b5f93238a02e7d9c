/* Reads the state and the frame of generators, coroutines and asynchronous generators. */
#pragma once

#include "object/frames/frame.h"

enum generator_state {
    GENERATOR_CREATED,
    GENERATOR_SUSPENDED,
    GENERATOR_RUNNING,
    GENERATOR_FINISHED,
};

struct generator {
    enum generator_state state;
    address_t code;
    struct frame frame; /* zeroed once the generator has released its frame */
};

static inline bool is_generator(struct object object)
{
    enum kind_id kind = object.type->kind_id;
    return kind == KIND_GENERATOR || kind == KIND_COROUTINE || kind == KIND_ASYNC_GENERATOR;
}

/* The names of the attributes, which differ among the three kinds: gi_frame, cr_frame, ag_frame. */
struct generator_attributes {
    const char *frame;
    const char *code;
    const char *delegate;
};

struct generator_attributes generator_attributes(struct object object);

MUST_CHECK bool generator_open(struct python *python, address_t address,
                               struct generator *generator);

/* Finds the object that gi_yieldfrom or cr_await gives. `delegate->object` may be 0. */
MUST_CHECK bool generator_delegate(struct python *python, const struct generator *generator,
                                   struct child *delegate);
