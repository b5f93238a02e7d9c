/* The list of the commands about threads and tasks. */
#include "command/threads/commands.h"
#include "command/topics.h"

static const struct command *const commands[] = {
    &stack_command,
    &tasks_command,
    NULL,
};

const struct topic threads_topic = {"Threads", commands};
