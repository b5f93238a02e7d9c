/* Lists the subclasses of a type, and finds types by name in the tree below `object`. */
#pragma once

#include "base/vector.h"
#include "object/object.h"

struct type_list {
    VECTOR(const struct type *) types;
    const char *damage; /* why some may be missing, or NULL */
};

void type_list_free(struct type_list *list);

/* Appends what type.__subclasses__() gives, in the main interpreter and then in each other one. */
MUST_CHECK bool subclasses_direct(struct python *python, const struct type *type,
                                  struct type_list *list);

/* Lists the type and then all its descendants, each once. `list` starts zeroed. */
MUST_CHECK bool subclasses_all(struct python *python, const struct type *type,
                               struct type_list *list);

/*
 * Lists the types with this full name, or else those whose name ends with a dot and this name.
 * Fails with ERROR_NOT_FOUND if there is none. `list` starts zeroed.
 */
MUST_CHECK bool subclasses_named(struct python *python, const char *name, struct type_list *list);
