/* The code that `stack` and `tasks` share: reads the stacks, and lists their threads or tasks. */
#pragma once

#include "command/threads/frame_report.h"
#include "runtime/stacks/snapshot.h"

#define FRAME_OPTIONS                                                                      \
    {.name = "locals", .help = "add each frame's arguments and variables", .letter = 'l'}, \
        {.name = "full", .help = "do not cut the values"},                                 \
    {                                                                                      \
        .name = "all", .help = "do not fold recursion or group what is alike"              \
    }

enum {
    MOST_NAMED = 4 /* how many tasks one sentence names */
};

/* Returns the options that FRAME_OPTIONS and --limit ask for. */
struct stack_options owners_options(const struct request *request);

/* A core records its signal. Of a live process, only the debugger that caught it knows. */
void owners_add_signal(const struct request *request, struct stack_options *options);

/* The stacks that one command lists, and their values. Zero it first. */
struct owners {
    struct stack_snapshot snapshot;
    struct value_cache values;
};

void owners_free(struct owners *owners);

/* Takes the snapshot with `read`. Damage that stays after a few readings makes the report
 * incomplete. */
MUST_CHECK bool owners_read(struct request *request, struct stack_options options,
                            bool (*read)(struct stack_snapshot *snapshot), struct owners *owners);

/* Reports a table with a row for each owner or group. */
typedef void owner_reporter(struct value_cache *values, const struct stack_snapshot *snapshot,
                            const struct stack_owner *owner);
void owners_report(struct owners *owners, const char *key, owner_reporter *report_owner);
