/* The commands that look at the whole heap. */
#pragma once

#include "command/command.h"

extern const struct command heap_command;
extern const struct command memory_command;
extern const struct command find_command;
extern const struct command referrers_command;
extern const struct command why_command;
extern const struct command retained_command;
extern const struct command diff_command;
extern const struct command verify_command;
