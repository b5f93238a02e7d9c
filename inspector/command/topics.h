/* Every command, by topic. A topic is a folder, whose topic.c lists its commands. */
#pragma once

#include "command/command.h"

struct topic {
    const char *title;
    const struct command *const *commands; /* ends with NULL */
};

/* Ends with NULL. */
extern const struct topic *const topics[];

/* In the order of the help; NULL after the last. */
const struct command *command_at(size_t index);

/* Fails with the nearest name. */
const struct command *command_find(const char *name);
