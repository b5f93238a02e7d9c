/* Reads the state and the suspended frames of a greenlet, from greenlet 0.4 to 3. */
#pragma once

#include "object/chain.h"
#include "object/frames/frame.h"

enum greenlet_state {
    GREENLET_UNKNOWN, /* its struct is not laid out as in any release that we know */
    GREENLET_CREATED,
    GREENLET_RUNNING, /* its frames are those of its thread */
    GREENLET_SUSPENDED,
    GREENLET_DEAD,
};

struct greenlet {
    enum greenlet_state state;
    bool is_main;           /* it is the one that its thread started in */
    address_t top_frame;    /* the innermost frame's object, while it is suspended */
    address_t top_location; /* of the word that holds that */
    address_t top_caller;   /* where greenlet has cut the top frame's own link; else 0 */

    /* Its C stack, whose start may have been moved away to make room for another greenlet's. */
    address_t stack_start;
    address_t stack_stop;
    address_t stack_copy;
    uint64_t stack_saved;
};

/* A filter for searches by type. */
static inline bool is_greenlet_type(struct python *python, const struct type *type)
{
    (void)python;
    return type->kind_id == KIND_GREENLET;
}

/* Opens an object of KIND_GREENLET. */
MUST_CHECK bool greenlet_open(struct python *python, struct object object,
                              struct greenlet *greenlet);

/* A walk over the frames of a suspended greenlet, innermost first. It starts zeroed. */
struct greenlet_walk {
    struct frame frame; /* `address` is 0 after the last */
    struct chain chain;
};

MUST_CHECK bool greenlet_next_frame(struct python *python, const struct greenlet *greenlet,
                                    struct greenlet_walk *walk);
