/* The commands that exist only in a debugger. */
#pragma once

#include "command/debugger/selection.h"

extern const struct command frame_command, up_command, down_command, locals_command, list_command,
    watch_command;

/* Reports the selected frame under the key "frame". */
MUST_CHECK bool frames_report_selected(struct request *request, const struct selection *selection);
