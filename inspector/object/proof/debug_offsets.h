/* The table in which CPython states its own offsets, from 3.13 on. */
#pragma once

#include "object/python.h"

/* Reads an entry of _Py_DebugOffsets. Returns false if this version has no such entry. */
bool debug_offset_read(struct python *python, const char *path, uint64_t *value);
