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
    const char *target;            /* NULL with --pid, and where the session has one */
    VECTOR(const char *) arguments;
    VECTOR(struct given_option) options;
    struct arena arena;
    bool has_host;
    bool has_target; /* the host's, or one that the session has opened; so no word names one */
    bool wants_help;
    bool wants_version;
};

/* `has_host` and `has_target` are set beforehand, and the rest zeroed. */
MUST_CHECK bool invocation_parse(struct invocation *invocation, size_t word_count,
                                 const char *const *words);
void invocation_free(struct invocation *invocation);

/* The last value given, or NULL. */
const char *invocation_option(const struct invocation *invocation, const char *name);
MUST_CHECK bool invocation_number(const struct invocation *invocation, const char *name,
                                  uint64_t *number);

bool command_takes_target(const struct command *command, bool has_target);

/* The command's own options, then those that all share; NULL after the last. */
const struct command_option *command_option_at(const struct command *command, bool has_target,
                                               size_t index);
size_t command_own_option_count(const struct command *command);

/* The option that `word` spells, if its value is to be the next word; else NULL. */
const struct command_option *command_option_awaiting(const struct command *command, bool has_target,
                                                     const char *word);

/* Each word that its value may be, which has no NUL after it; NULL after the last. */
const char *command_option_choice(const struct command_option *option, size_t index, int *length);

/* "obhead attrs TARGET OBJECT" */
void command_append_usage(struct text *out, const struct command *command, bool has_target);
