/* A command line, taken apart. It points into the words that it was made from. */
#pragma once

#include "base/vector.h"
#include "command/command.h"

struct given_option {
    const char *name;
    const char *value; /* "" for a flag */
};

struct invocation {
    const struct command *command; /* NULL if only --help or --version was asked for */
    const char *target;            /* NULL under a host, and with --pid */
    VECTOR(const char *) arguments;
    VECTOR(struct given_option) options;
    struct arena arena;
    bool has_host; /* or a target that the session has opened: either way, no word names one */
    bool wants_help;
    bool wants_version;
};

/* `has_host` is set beforehand, and the rest zeroed. */
MUST_CHECK bool invocation_parse(struct invocation *invocation, size_t word_count,
                                 const char *const *words);
void invocation_free(struct invocation *invocation);

/* The last value given, or NULL. */
const char *invocation_option(const struct invocation *invocation, const char *name);
MUST_CHECK bool invocation_number(const struct invocation *invocation, const char *name,
                                  uint64_t *number);

bool command_fail_needs_host(const struct command *command);
bool word_is_option(const char *word);
bool command_takes_target(const struct command *command, bool has_host);

/* The command's own options, then those that all share; NULL after the last. */
const struct command_option *command_option_at(const struct command *command, bool has_host,
                                               size_t index);
size_t command_own_option_count(const struct command *command);

/* The option that `word` spells, if its value is to be the next word; else NULL. */
const struct command_option *command_option_awaiting(const struct command *command, bool has_host,
                                                     const char *word);

/* "obhead attrs TARGET OBJECT" */
void command_append_usage(struct text *out, const struct command *command, bool has_host);
