/* Works out step by step what `o.name` and `o.name = v` would do, without running code. */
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

    /* The value that is found. Where code would run, it is zero unless the result is known. */
    struct member_value value;
    address_t location;
    bool is_bound; /* the value is a function, which the get wraps in a method */

    address_t callable;   /* the Python-level code that would run, or 0 */
    address_t c_function; /* the C code that would run, or 0 */
    struct arena arena;
};

/* Each function fails where damage hides the answer. `lookup` starts zeroed. */
MUST_CHECK bool lookup_get(struct python *python, struct object object, const char *name,
                           struct lookup *lookup);
MUST_CHECK bool lookup_set(struct python *python, struct object object, const char *name,
                           struct lookup *lookup);
void lookup_free(struct lookup *lookup);
