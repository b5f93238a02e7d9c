/* Follows the steps of a path that lead to an extension's C field, and on into its parts. */
#pragma once

#include "object/attributes/path_walk.h"
#include "object/types/c_fields.h"

/* Finds the field that a name stands for, unless an attribute hides it. `*field` may be NULL. */
MUST_CHECK bool field_path_find(const struct path_walk *walk, const char *name,
                                const struct c_field **field);

/* Moves past "<name>" if that is next and names a field. Otherwise `*field` is NULL. */
MUST_CHECK bool field_path_take_bracketed(struct path_walk *walk, const struct c_field **field);

/* Takes the walk, which is past the field's name, to the field or to the part that it names next.
 */
MUST_CHECK bool field_path_follow(struct path_walk *walk, const struct c_field *field);
