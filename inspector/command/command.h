/* How a command is declared, and the request that it runs with, in the shell and in GDB alike. */
#pragma once

#include "command/subject.h"
#include "report/report.h"

struct heap;
struct invocation;
struct process_digest;

enum {
    COMMAND_MAX_ARGUMENTS = 2,
    COMMAND_MAX_OPTIONS = 12,
    COMMAND_MAX_CHOICES = 4,
};

/* What an argument or an option's value is. The kind decides how it is checked and completed. */
enum value_kind {
    VALUE_WORD,     /* any word, or one of the option's choices */
    VALUE_NUMBER,   /* a whole number, 0 or more */
    VALUE_DURATION, /* "250ms", "5s", "2m" or "1h"; a bare number is in seconds */
    VALUE_SIZE,     /* "512M" or "1.5GiB"; a bare number is in bytes */
    VALUE_SQL,      /* in a debugger, the rest of the line */
    VALUE_OBJECT,   /* an address or a path; in a debugger also a C expression of several words */
    VALUE_TYPE,     /* a type's name, address or path */
    VALUE_FILE,
    VALUE_FOLDER,
    VALUE_TARGET, /* a process id or a core file */
};

enum occurrence {
    REQUIRED,
    OPTIONAL,
    ZERO_OR_MORE,
    ONE_OR_MORE,
};

/* Optional arguments follow required ones, and only the last argument may repeat. */
struct command_argument {
    const char *name; /* as the usage line shows it: "OBJECT" */
    enum value_kind kind;
    enum occurrence occurrence;
};

struct command_option {
    const char *name;  /* "full" for --full */
    const char *value; /* the name of its value, such as "FILE"; NULL if it takes none */
    const char *help;
    const char *choices[COMMAND_MAX_CHOICES]; /* if there are any, the value is one of them */
    enum value_kind kind;
    char letter; /* 'o' for -o, or 0 */
    bool is_required;
};

/* For a command that writes a file. */
#define OUTPUT_OPTION                                                                            \
    {                                                                                            \
        "output", "FILE", "the file to write, or to replace", .kind = VALUE_FILE, .letter = 'o', \
                                                              .is_required = true                \
    }

/* A command with this option is run for each Python process of the tree; see children/children.h.
 */
#define CHILDREN_OPTION                                                              \
    {                                                                                \
        .name = "children", .help = "also the Python processes that descend from it" \
    }

/* What is opened before the command runs, from the TARGET that then leads its arguments. */
enum command_needs {
    NEEDS_PYTHON, /* a target, its layout, and one moment of it */
    NEEDS_HEAP,   /* the same, and a process is copied at once */
    NEEDS_NOTHING,
    NEEDS_TARGET, /* a target alone, not yet paused */
};

struct request {
    struct obhead_session *session;
    const struct invocation *invocation;
    struct report *report;
    struct subject *subject; /* which owns the next four */
    struct target *target;
    struct layout *layout;
    struct python *python;
    struct heap_cache *heap_cache;
    const char *const *arguments; /* those after TARGET */
    size_t argument_count;
    struct process_digest
        *digest; /* under --children, for the command to fill if it can; or NULL */
};

struct command {
    const char *name;
    const char *question;    /* one line for the list of commands */
    const char *help;        /* the body of --help */
    const char *examples;    /* a line each */
    const char *target_word; /* what the help calls TARGET, if not that: "PID", "OLD" */
    enum command_needs needs;
    bool needs_host;             /* the command works only in a debugger */
    bool answers_when_cancelled; /* Ctrl-C is a usual way to end it, and no failure */
    unsigned text_rows;          /* the --limit of text output when none is given; 0 for all */
    struct command_argument arguments[COMMAND_MAX_ARGUMENTS]; /* those after TARGET */
    struct command_option options[COMMAND_MAX_OPTIONS];

    /*
     * Returning false, with the error set, gives exit status 2, or 3 for damage after the first
     * row. If the moment of a process is lost, the command runs again with a new report.
     */
    bool (*run)(struct request *request);
};

/* These look up an option by name. The value is NULL if the option was not given. */
bool request_flag(const struct request *request, const char *name);
const char *request_option(const struct request *request, const char *name);

/* Returns each value of an option that may be repeated, and NULL after the last. */
const char *request_option_at(const struct request *request, const char *name, size_t index);

/* Each returns a value of the kind VALUE_NUMBER, or `fallback` if it was not given. */
uint64_t request_number(const struct request *request, const char *name, uint64_t fallback);
uint64_t request_argument_number(const struct request *request, size_t index, uint64_t fallback);

/* These return a value of the kind VALUE_DURATION or VALUE_SIZE, or `fallback`. */
uint64_t request_microseconds(const struct request *request, const char *name, uint64_t fallback);
uint64_t request_bytes(const struct request *request, const char *name, uint64_t fallback);

/* These return --exe, --sysroot and the progress callback, and --layout and --debug-file. */
struct target_options session_target_options(const struct obhead_session *session);
struct layout_options session_layout_options(const struct obhead_session *session);

/*
 * Opens another target, named as TARGET is, and copies it if it is a process. A command may open
 * any number. Each stays open until it is closed or the command ends, and `name` must last as long
 * as the command. A failure leaves the other targets usable.
 */
struct subject *request_open_other(struct request *request, const char *name);
void request_close_other(struct request *request, struct subject *other);

/* Whether the target is a running process, and not a frozen copy, a core or a debugger's. */
bool request_is_live(const struct request *request);

/* Resumes paused processes, for a command that has read all that it needs of them. */
void request_resume(struct request *request);

/* Begins a new moment of a live target, which replaces `python` and drops all that was read. */
MUST_CHECK bool request_pause_again(struct request *request);

/* One reading of the target that can be done over. Both functions get `context`. */
struct repeatable_read {
    bool (*read)(void *context, bool *is_sound);
    void (*discard)(void *context);
    void *context;
};

/* Reads once or, while the result is not sound and the target is live, again at a few later
 * moments, since a thread may have been halfway through a change. The last result is kept. */
MUST_CHECK bool request_read_until_sound(struct request *request, struct repeatable_read reading);

/* After a moment was lost, prepares for request_pause_again(), so that the command need not be run
 * again. All that was read in that moment must be dropped. */
void request_drop_lost_moment(struct request *request);

/* Marks the answer as incomplete if the heap could not be read in full. Returns true. */
bool heap_report_damage(struct request *request, const struct heap *heap);

/* Whether a debugger runs the command, on its own process. */
bool request_has_host(const struct request *request);

/* Asks the host for the address that a C expression gives. Fails with ERROR_UNSUPPORTED in the
 * shell, which has no host, and with ERROR_NOT_FOUND and the host's reason if it cannot say. */
bool request_evaluate(struct request *request, const char *expression, address_t *address);
