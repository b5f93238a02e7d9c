/* Finds the memory that a change to the program could save. */
#pragma once

#include "heap/waste/savings.h"

/* Lists the savings that are worth a change, the largest first. No byte is in two of them. */
MUST_CHECK bool waste_find(struct heap *heap, saving_list *savings);
