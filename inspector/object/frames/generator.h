/* Generators, coroutines and asynchronous generators: objects that keep a frame. */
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
    struct frame frame; /* zeroed once it has let go of its frame */
};

static inline bool is_generator(struct object object)
{
    enum kind_id kind = object.type->kind_id;
    return kind == KIND_GENERATOR || kind == KIND_COROUTINE || kind == KIND_ASYNC_GENERATOR;
}

/* What Python calls the parts of each of the three. */
struct generator_attributes {
    const char *frame;
    const char *code;
    const char *delegate;
};

struct generator_attributes generator_attributes(struct object object);

MUST_CHECK bool generator_open(struct python *python, address_t address,
                               struct generator *generator);

/* What it is suspended in, as gi_yieldfrom or cr_await gives it; `delegate->object` may be 0. */
MUST_CHECK bool generator_delegate(struct python *python, const struct generator *generator,
                                   struct child *delegate);
