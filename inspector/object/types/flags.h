/* The names of the bits of tp_flags and ml_flags, which are macros and so not in DWARF. */
#pragma once

#include "object/read.h"

enum flag_set {
    FLAGS_OF_TYPE,
    FLAGS_OF_METHOD,
};

/* Returns a name such as "Py_TPFLAGS_HEAPTYPE", or NULL for a bit that this version lacks. */
const char *flag_name(const struct python *python, enum flag_set set, unsigned bit);

/* Appends "HEAPTYPE | READY": the names without their common start, and other bits in hex. */
void flags_append(const struct python *python, enum flag_set set, uint64_t flags, struct text *out);
