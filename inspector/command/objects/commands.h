/* The commands that look at one object. */
#pragma once

#include "command/command.h"

extern const struct command info_command;
extern const struct command print_command;
extern const struct command header_command;
extern const struct command attrs_command;
extern const struct command type_command;
extern const struct command lookup_command;
