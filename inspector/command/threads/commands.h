/* The commands that list threads and tasks. */
#pragma once

#include "command/command.h"

extern const struct command stack_command;
extern const struct command tasks_command;
