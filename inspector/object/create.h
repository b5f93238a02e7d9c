/* Finds the CPython in a target, and makes the `struct python` that reads it. */
#pragma once

#include "object/python.h"

/* Create it after the target is paused, and destroy it once the target has run again. */
struct python *python_create(struct target *target, struct layout *layout);
