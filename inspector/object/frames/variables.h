/* Lists a frame's variables by name, with the values that their cells hold. */
#pragma once

#include "base/vector.h"
#include "object/frames/frame.h"

struct variable {
    address_t name;     /* a string */
    address_t value;    /* never 0: a variable that is not bound is left out */
    address_t location; /* of the word that holds it, which in a frame's slot may carry tags */
    address_t cell;     /* the cell that has that word, or 0 */
    enum variable_role role;
};

typedef VECTOR(struct variable) variable_list;

/* Lists the variables, arguments first, with a class body's namespace but not a module's. The list
 * starts empty, and after a failure holds those that could be read. */
MUST_CHECK bool variables_list(struct python *python, const struct frame *frame,
                               variable_list *variables);

/* Finds f_locals[name], also in a module's frame. `variable->value` is 0 if there is none. */
MUST_CHECK bool variables_find(struct python *python, const struct frame *frame, const char *name,
                               struct variable *variable);
