/* Every command, by topic. Each topic has a folder. */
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
