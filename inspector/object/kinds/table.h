/* The description of every kind, indexed by `enum kind_id`. */
#pragma once

#include "object/kind.h"

extern const struct kind *const kind_table[KIND_COUNT];
