/* Finds the start of the list of interpreters, and the main interpreter in it. */
#pragma once

#include "object/read.h"

/* Finds the newest interpreter, which links to the next older one. */
bool python_first_interpreter(struct python *python, address_t *interpreter);

/* Sets `python->interpreter`. python_create() calls this. */
MUST_CHECK bool python_find_main_interpreter(struct python *python);
