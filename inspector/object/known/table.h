/* The description of every known class. */
#pragma once

#include "object/known/known_class.h"

extern const struct known_class *const known_class_table[]; /* ends with NULL */
