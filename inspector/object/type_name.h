/* Reads the name of a type, and tells from it whether C or Python code made the type. */
#pragma once

#include "object/type.h"

/* Returns module.qualname, without the module for builtins; tp_name if those cannot be read. */
const char *type_name(struct python *python, const struct type *type);

/* Whether the type is static or made from a C spec, and not made by Python code. */
bool type_is_from_c(struct python *python, const struct type *type);
