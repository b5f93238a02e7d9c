/* The help, as text or as JSON. */
#pragma once

#include "command/command.h"

/* How the shell's help starts and ends. */
extern const char help_introduction[];
extern const char help_exit_statuses[];

void help_overview(struct report *report, bool has_target);
void help_command(struct report *report, const struct command *command, bool has_target);
