/* The tree of types below `object`, which holds every type that is ready. */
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

/* The type, then all its descendants, each once. `list` starts zeroed. */
MUST_CHECK bool subclasses_all(struct python *python, const struct type *type,
                               struct type_list *list);

/*
 * The types whose whole name this is; if there is none, those whose name ends with a dot and this.
 * Fails with ERROR_NOT_FOUND rather than give none. `list` starts zeroed.
 */
MUST_CHECK bool subclasses_named(struct python *python, const char *name, struct type_list *list);
