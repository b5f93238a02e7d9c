/*
 * libobhead: looks inside a CPython process or core dump without running any code in it.
 *
 * A session belongs to one thread at a time; different sessions may be used at once. The library
 * prints nothing and never exits. Strings are UTF-8. Unless a function says otherwise, those that a
 * session returns last until the next call on it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OBHEAD_API __attribute__((visibility("default")))

/* The program's exit statuses. */
enum obhead_status {
    OBHEAD_ANSWERED = 0,
    OBHEAD_CHECK_FAILED = 1,
    OBHEAD_NO_ANSWER = 2,
    OBHEAD_INCOMPLETE = 3,
};

struct obhead_session;
struct obhead_host; /* see obhead/debugger.h */

/* Where a command's answer goes. Nothing is written while a process is paused. */
struct obhead_output {
    /* False, with errno set, ends the command. */
    bool (*write)(void *context, const char *bytes, size_t length);
    /* Called during long work, and must not block; false cancels it. `total` is 0 where it is not
     * known. May be NULL. */
    bool (*progress)(void *context, const char *stage, uint64_t done, uint64_t total);
    void *context;
    unsigned width;   /* the columns that tables are fitted to; 0 cuts nothing */
    bool is_terminal; /* so that even --raw is escaped */
    bool color;       /* what --color auto means */
};

/*
 * `host` is NULL, except in a debugger. Each command then names its target, until one is opened.
 * Returns NULL if memory runs out.
 */
OBHEAD_API struct obhead_session *obhead_session_create(const struct obhead_host *host);

/* Closes the session and its target. Takes NULL. */
OBHEAD_API void obhead_session_destroy(struct obhead_session *session);

/* The values of --exe, --sysroot, --debug-file and --layout. Each may be NULL, and is copied. */
struct obhead_files {
    const char *executable;
    const char *sysroot;
    const char *debug_file;
    const char *layout;
};

/*
 * Opens the target of later calls and commands, in place of any earlier one. `files` may be
 * NULL. A process is paused within each call that reads it, and runs between calls.
 */
OBHEAD_API bool obhead_open_process(struct obhead_session *session, int pid,
                                    const struct obhead_files *files);
OBHEAD_API bool obhead_open_core(struct obhead_session *session, const char *path,
                                 const struct obhead_files *files);

/*
 * Copies an opened process's memory and resumes it. Until obhead_session_forget(), calls and
 * commands read that one moment, and share one index of its heap. Only `snapshot` and a change of
 * files are refused meanwhile. A core or a host's process needs no freeze.
 */
OBHEAD_API bool obhead_session_freeze(struct obhead_session *session);

/* Drops what was read: to end a freeze, or because the host's process has run or was written to. */
OBHEAD_API void obhead_session_forget(struct obhead_session *session);

/* Runs a command: the words that would follow "obhead" in a shell, less a TARGET that is open. */
OBHEAD_API enum obhead_status obhead_run(struct obhead_session *session, size_t word_count,
                                         const char *const *words,
                                         const struct obhead_output *output);

/*
 * Runs a command from a line as typed in a debugger. Blanks within quotes or brackets do not split
 * a word. Quotes are removed only where they enclose a whole word or an option's value. At the
 * start of either, ~/ is the home folder.
 */
OBHEAD_API enum obhead_status obhead_run_line(struct obhead_session *session, const char *line,
                                              const struct obhead_output *output);

/*
 * Returns one line, safe for a terminal, that says why the last call failed or that its pause ended
 * a system call of the process early. Otherwise returns "".
 */
OBHEAD_API const char *obhead_message(const struct obhead_session *session);

#ifdef __cplusplus
}
#endif
