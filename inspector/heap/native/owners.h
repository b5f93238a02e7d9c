/* Decides what holds each block, and so which pointers are edges of the graph. */
#pragma once

#include "heap/native/native.h"

/*
 * `unexplained` is by id: the part of each object's count that no other object accounts for. It may
 * be NULL. Each pointer from an owned block to an object becomes an edge, for the caller to check.
 */
MUST_CHECK bool native_find_owners(struct native *native, const int32_t *unexplained);
