/* Tests whether a C struct can be the struct of a type's instances. */
#pragma once

#include "object/type.h"

/* Whether the struct has a field wherever the type has a member, its dict or its weak list. */
bool struct_has_members_of(const struct c_struct *declaration, const struct type *type);

/* Whether the type has the size and the members of this struct from an assumed layout. */
bool struct_fits_type(const struct layout *layout, const struct c_struct *declaration,
                      const struct type *type);
