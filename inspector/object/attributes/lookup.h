/* What `o.name` and `o.name = v` would do, worked out step by step without running anything. */
#pragma once

#include "object/attributes/attribute.h"

enum outcome {
    OUTCOME_VALUE,  /* a get gives `value` */
    OUTCOME_STORED, /* a set stores at `location`, or makes a new entry where that is 0 */
    OUTCOME_RUNS_CODE,
    OUTCOME_MISSING, /* a get raises AttributeError */
    OUTCOME_REFUSED, /* a set raises */
};

struct lookup_step {
    const char *stage;
    const char *finding;
};

struct lookup {
    enum outcome outcome;
    const char *reason; /* a clause that says what happens, and why */
    VECTOR(struct lookup_step) steps;

    /* Where code would run, what it is known to hand out; else zero. */
    struct member_value value;
    address_t location;
    bool is_bound; /* the value is a function, which the get wraps in a method */

    address_t callable;   /* the Python-level code that would run, or 0 */
    address_t c_function; /* or the C code, or 0 */
    struct arena arena;
};

/* `lookup` starts zeroed. These fail where damage hides the answer. */
MUST_CHECK bool lookup_get(struct python *python, struct object object, const char *name,
                           struct lookup *lookup);
MUST_CHECK bool lookup_set(struct python *python, struct object object, const char *name,
                           struct lookup *lookup);
void lookup_free(struct lookup *lookup);
