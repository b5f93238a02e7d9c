/* Groups objects by their class, and native blocks by their name. */
#pragma once

#include "heap/groups/membership.h"

MUST_CHECK bool group_by_type(struct membership *membership);

/* Whether the type is one of the containers, values and code that every program is made of. */
bool is_generic_type(const struct type *type);
