/* The help, as text or as JSON. */
#pragma once

#include "command/command.h"

void help_overview(struct report *report, bool has_host);
void help_command(struct report *report, const struct command *command, bool has_host);
