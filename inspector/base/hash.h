/* Hashes bytes to 64 bits, a word at a time. */
#pragma once

#include "base/basics.h"

#include <string.h>

/* Folds the bytes and their number into a hash, which may start as any number. */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    uint64_t word = 0;
    hash = hash_mix(hash, size);
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_mix(hash, word);
    }
    for (word = 0; size--;)
        word = word << 8 | next[size];
    return hash_mix(hash, word);
}

/* Takes NULL. */
static inline uint64_t hash_string(uint64_t hash, const char *string)
{
    return string ? hash_bytes(hash, string, strlen(string)) : hash_mix(hash, 0);
}
