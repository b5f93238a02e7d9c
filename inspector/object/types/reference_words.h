/* Finds the words at fixed offsets in a type's instances that own references. */
#pragma once

#include "object/type.h"

/* Fills in `type->references`. The type's base, members and kind must be known. */
MUST_CHECK bool reference_words_list(struct python *python, struct type *type);
