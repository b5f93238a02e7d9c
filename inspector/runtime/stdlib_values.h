/* Reads values that the standard library's modules and instances store under known names. */
#pragma once

#include "base/vector.h"
#include "object/object.h"

/* Finds a global of a module that this interpreter has loaded, or gives 0. */
MUST_CHECK bool stdlib_global(struct python *python, address_t interpreter, const char *module,
                              const char *name, address_t *value);

/* Finds an entry of an object's own __dict__ or a slot, or gives 0. The object may be 0. */
MUST_CHECK bool stdlib_attribute(struct python *python, address_t object, const char *name,
                                 address_t *value);

/* Appends the items of a built-in container or a WeakSet, or the keys of a dict, with the referents
 * in place of weak references. Anything else has none, and the container may be 0. */
MUST_CHECK bool stdlib_items(struct python *python, address_t container, address_list *items);
MUST_CHECK bool stdlib_has_items(struct python *python, address_t container, bool *has_items);

/* Whether a timeout or a deadline is a time that will come, unlike None, -1 and infinity. */
MUST_CHECK bool stdlib_is_time_limit(struct python *python, address_t value, bool *is_limit);
