/* Finds the CPython in a target, and makes the `struct python` that reads it. */
#pragma once

#include "object/python.h"

/* Returns NULL on failure. The result is valid only while the target stays paused. */
struct python *python_create(struct target *target, struct layout *layout);
