/* Parses and checks a command line by what its command declares. The result points into the words.
 */
#pragma once

#include "base/vector.h"
#include "command/command.h"

struct given_option {
    const char *name;
    const char *value; /* "" for a flag */
};

struct invocation {
    const struct command *(*find_command)(const char *name);
    const struct command *command; /* NULL if only --help or --version was asked for */
    const char *target;            /* NULL with --pid, and where the session has one */
    VECTOR(const char *) arguments;
    VECTOR(struct given_option) options;
    const struct command_option *awaiting; /* the last word, if that option still lacks its value */
    struct arena arena;
    bool has_host;
    bool has_target; /* the session has a host or an open target, so no word names one */
    bool is_implied; /* a target came in the place of the command */
    bool wants_help;
    bool wants_version;
};

/* Set `find_command`, `has_host` and `has_target`; zero the rest. A failure keeps what was parsed.
 */
bool invocation_parse(struct invocation *invocation, size_t word_count, const char *const *words);
void invocation_free(struct invocation *invocation);

/* Whether more targets follow TARGET. The command then opens each one itself. */
bool invocation_has_many_targets(const struct invocation *invocation);

/* For completion: returns the kind of value that may follow the words that were parsed. */
enum value_kind invocation_next_kind(const struct invocation *invocation);

/* Returns the last value that was given for the option, or NULL. */
const char *invocation_option(const struct invocation *invocation, const char *name);
uint64_t invocation_number(const struct invocation *invocation, const char *name,
                           uint64_t fallback);

bool command_takes_target(const struct command *command, bool has_target);

/* Returns the command's own options, then those that all share, and NULL after the last. */
const struct command_option *command_option_at(const struct command *command, bool has_target,
                                               size_t index);
size_t command_own_option_count(const struct command *command);
size_t command_choice_count(const struct command_option *option);

/* These append text such as "bytes|count", "-o, --output FILE" and "obhead attrs TARGET OBJECT". */
void command_append_value(struct text *out, const struct command_option *option);
void command_append_option(struct text *out, const struct command_option *option);
void command_append_usage(struct text *out, const struct command *command, bool has_target);
