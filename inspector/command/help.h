/* Reports the list of commands, and the help of one command. */
#pragma once

#include "command/command.h"

/* The start and the end of the shell's help. */
extern const char help_introduction[];
extern const char help_exit_statuses[];

void help_overview(struct report *report, bool has_target);
void help_command(struct report *report, const struct command *command, bool has_target);
