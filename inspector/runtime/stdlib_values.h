/* What modules and instances of the standard library keep under a name. Each gives 0 for none. */
#pragma once

#include "object/object.h"

/* A global of a module that this interpreter has loaded. */
MUST_CHECK bool stdlib_global(struct python *python, address_t interpreter, const char *module,
                              const char *name, address_t *value);

/* An entry of an object's own __dict__. The object may be 0. */
MUST_CHECK bool stdlib_attribute(struct python *python, address_t object, const char *name,
                                 address_t *value);
