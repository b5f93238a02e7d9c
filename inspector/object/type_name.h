/* The name of a type, and what that name shows of how the type was made. */
#pragma once

#include "object/type.h"

/* module.qualname, without the module for builtins; tp_name where those cannot be read. */
const char *type_name(struct python *python, const struct type *type);

/* Static, or made from a C spec; as against one that Python code made. */
bool type_is_from_c(struct python *python, const struct type *type);
