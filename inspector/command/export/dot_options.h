/* The option --dot of `type`, `why` and `referrers`, which draws the answer as a graph. */
#pragma once

#include "command/command.h"

#define DOT_OPTIONS                                                                        \
    {.name = "dot", .help = "write the answer as a graph for Graphviz"},                   \
    {                                                                                      \
        "output", "FILE", "with --dot: write it to this private file", .kind = VALUE_FILE, \
                                                                       .letter = 'o'       \
    }

#define DOT_VALUES_OPTION                                                          \
    {                                                                              \
        .name = "values", .help = "with --dot: add dict keys, strings and numbers" \
    }

/* Whether any of these options was given. Without --dot, the functions below refuse the others. */
bool drawing_is_wanted(const struct request *request);

MUST_CHECK bool draw_why(struct request *request);
MUST_CHECK bool draw_referrers(struct request *request);
MUST_CHECK bool draw_type(struct request *request);
