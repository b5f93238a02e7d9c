/* The list of the commands that look at one object. */
#include "command/objects/commands.h"
#include "command/topics.h"

static const struct command *const commands[] = {
    &info_command,   &print_command, &header_command, &attrs_command, &type_command,
    &lookup_command, NULL,
};

const struct topic objects_topic = {"Objects", commands};
