/* The list of the commands that exist only in a debugger. */
#include "command/debugger/commands.h"
#include "command/topics.h"

static const struct command *const commands[] = {
    &frame_command, &up_command,    &down_command, &locals_command,
    &list_command,  &watch_command, NULL,
};

const struct topic debugger_topic = {"In GDB", commands};
