/* The list of the commands that write files for viewers. */
#include "command/topics.h"

extern const struct command export_command;

static const struct command *const commands[] = {&export_command, NULL};

const struct topic export_topic = {"Pictures", commands};
