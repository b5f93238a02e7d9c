/*
 * Which words of a core the library has read. A command reads few of them, so damage at random
 * would seldom matter. They are sorted by the code that read them, so that an allocator's state is
 * hit as often as the objects in it.
 */
#pragma once

#include "base/basics.h"

void reads_start(const uint8_t *core, size_t size);
void reads_stop(void);

/* The offset of one of those words; false if none was read. */
bool reads_choose(uint64_t random, size_t *offset);
