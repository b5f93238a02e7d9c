/* Reports the command line of a target's process. */
#pragma once

#include "command/command.h"
#include "target/origin.h"

/* Adds the words as "command_line", and for a sentence as "_command". */
void command_line_report(struct report *report, const struct command_line *line);
