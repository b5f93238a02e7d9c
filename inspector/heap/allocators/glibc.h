/* The layout of glibc's chunks, from malloc/malloc.c. */
#pragma once

#include "heap/allocators/allocators.h"

/* A chunk starts with two words, of which the second is its size and these flags. */
enum {
    PREVIOUS_IN_USE = 1,
    IS_MAPPED = 2,
    SIZE_FLAGS = 7,
    CHUNK_HEADER = 2 * WORD,
};
