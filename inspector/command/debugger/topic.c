#include "command/topics.h"

extern const struct command watch_command;

static const struct command *const commands[] = {
    &watch_command,
    NULL,
};

const struct topic debugger_topic = {"In GDB", commands};
