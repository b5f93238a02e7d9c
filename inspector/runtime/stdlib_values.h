/* Reads values that the standard library's modules and instances store under known names. */
#pragma once

#include "object/object.h"

/* Finds a global of a module that this interpreter has loaded, or gives 0. */
MUST_CHECK bool stdlib_global(struct python *python, address_t interpreter, const char *module,
                              const char *name, address_t *value);

/* Finds an entry of an object's own __dict__, or gives 0. The object may be 0. */
MUST_CHECK bool stdlib_attribute(struct python *python, address_t object, const char *name,
                                 address_t *value);
