/* The list of the commands that look at the whole heap. */
#include "command/heap/commands.h"
#include "command/topics.h"

static const struct command *const commands[] = {
    &heap_command,      &memory_command, &find_command,
    &referrers_command, &why_command,    &retained_command,
    &diff_command,      &verify_command, NULL,
};

const struct topic heap_topic = {"The heap", commands};
