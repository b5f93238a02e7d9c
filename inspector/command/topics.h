/* Finds the commands of all topics by their order or their name. */
#pragma once

#include "command/command_list.h"

/* Returns the commands in the order of the help, and NULL after the last. */
const struct command *command_at(size_t index);

/* Finds a command by name. The error suggests the nearest name. */
const struct command *command_find(const char *name);
