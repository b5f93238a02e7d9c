/* Finds the functions that signal.signal() has installed. */
#pragma once

#include "heap/heap.h"

enum {
    SIGNAL_COUNT = 65 /* Linux's NSIG: the numbers start at 1 */
};

/* Fills in the handlers by signal number, with 0 where no function or no table is found. */
void signal_handlers_find(struct heap *heap, address_t handlers[SIGNAL_COUNT]);
