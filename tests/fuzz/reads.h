/*
 * Which words of a core the library has read. A command reads few of them, so damage at random
 * would seldom matter. They are sorted by the code that read them, so that an allocator's state is
 * hit as often as the objects in it.
 */
#pragma once

#include "base/basics.h"

void reads_start(const uint8_t *core, size_t size);
void reads_stop(void);

/* Offsets of words that the same code has read, such as the links of one list. */
struct choice {
    size_t word;
    size_t sibling;
};

/* False if nothing was read. */
bool reads_choose(uint64_t random, struct choice *choice);
