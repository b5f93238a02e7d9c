/* The list of the commands about builds and snapshots. */
#include "command/topics.h"

extern const struct command layout_command;
extern const struct command snapshot_command;

static const struct command *const commands[] = {
    &layout_command,
    &snapshot_command,
    NULL,
};

const struct topic builds_topic = {"Builds and snapshots", commands};
