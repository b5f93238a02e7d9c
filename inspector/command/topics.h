/* The commands by topic, and their lookup by name. Each topic has a folder. */
#pragma once

#include "command/command.h"

struct topic {
    const char *title;
    const struct command *const *commands; /* ends with NULL */
};

#define TOPIC(title, ...)                      \
    &(const struct topic)                      \
    {                                          \
        title, (const struct command *const[]) \
        {                                      \
            __VA_ARGS__, NULL                  \
        }                                      \
    }

/* The list ends with NULL. */
extern const struct topic *const topics[];

/* Returns the commands in the order of the help, and NULL after the last. */
const struct command *command_at(size_t index);

/* Finds a command by name. The error suggests the nearest name. */
const struct command *command_find(const char *name);
