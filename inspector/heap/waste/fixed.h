/* Marks the objects that the interpreter makes for code and classes, and no program can replace. */
#pragma once

#include "heap/heap.h"

/* Marks, by id, the constants and tables of a code object, or the bases and tables of a class. */
MUST_CHECK bool fixed_mark_parts(struct worker *worker, struct object object, bool *is_fixed);
