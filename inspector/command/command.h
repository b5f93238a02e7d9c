/* What a command is, and what it is given. The shell and GDB run the same ones. */
#pragma once

#include "report/report.h"
#include "target/target.h"

struct python;
struct session;

enum {
    COMMAND_MAX_OPTIONS = 12
};

struct command_option {
    const char *name;  /* "full" for --full */
    const char *value; /* "STRUCT" if it takes one, else NULL */
    const char *help;
    char letter; /* 'o' for -o, or 0 */
};

/* What is opened before the command runs, from the TARGET that then leads its arguments. */
enum command_needs {
    NEEDS_PYTHON, /* a target, its layout, and a pause for as long as the command runs */
    NEEDS_NOTHING,
};

struct request {
    struct session *session;
    struct report *report;
    struct target *target;
    struct python *python;
    const char *const *arguments; /* those after TARGET */
    size_t argument_count;
};

struct command {
    const char *name;
    const char *usage;    /* what follows TARGET: "OBJECT", "OBJECT NAME", "[OBJECT]" */
    const char *question; /* one line for the list of commands */
    const char *help;     /* the body of --help */
    const char *examples; /* a line each */
    enum command_needs needs;
    unsigned min_arguments;
    unsigned max_arguments;
    unsigned text_rows; /* the --limit of text output when none is given; 0 for all */
    struct command_option options[COMMAND_MAX_OPTIONS];

    /* False, with the error set, is exit status 2. */
    bool (*run)(struct request *request);
};

/* The command's own options, by name. One that takes a value is NULL if it was not given. */
bool request_flag(const struct request *request, const char *name);
const char *request_option(const struct request *request, const char *name);

/* Asks the host for the address that a C expression gives. Fails with ERROR_UNSUPPORTED in the
 * shell, which has no host, and with ERROR_NOT_FOUND and the host's reason if it cannot say. */
bool request_evaluate(struct request *request, const char *expression, address_t *address);
