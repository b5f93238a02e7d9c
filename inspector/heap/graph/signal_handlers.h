/* The table of the functions that signal.signal() has installed. */
#pragma once

#include "heap/heap.h"

enum {
    SIGNAL_COUNT = 65 /* Linux's NSIG: the numbers start at 1 */
};

/* By number; 0 for a signal that no function handles, and for all if there is no table. */
void signal_handlers_find(struct heap *heap, address_t handlers[SIGNAL_COUNT]);
