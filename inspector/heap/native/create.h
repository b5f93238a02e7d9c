/* Finds the native memory of a heap. */
#pragma once

#include "heap/native/native.h"

/* Lists the blocks and the pointers. native_find_owners() then says what holds each block. */
struct native *native_create(struct heap *heap);
void native_destroy(struct native *native); /* takes NULL */
