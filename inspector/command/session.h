/* The state behind the public handle: the open targets, their pauses, and the last message. */
#pragma once

#include "base/vector.h"
#include "command/invocation.h"
#include "heap/monitor/monitor.h"
#include "obhead/debugger.h"
#include "object/attributes/watch.h"

#include <signal.h>

/* The options that choose files. In a debugger, each applies until it is given again. */
enum file_option {
    FILE_EXECUTABLE,
    FILE_SYSROOT,
    FILE_DEBUG,
    FILE_LAYOUT,
    FILE_OPTION_COUNT,
};

/* The Python frame that the user has selected in a debugger. */
struct chosen_frame {
    pid_t thread_id; /* 0 while there is no choice */
    address_t stack_pointer;
    size_t level;
};

struct obhead_session {
    struct obhead_host host; /* zeroed in the shell */
    struct text files[FILE_OPTION_COUNT];
    int opened_pid;          /* from obhead_open_process(), or 0 */
    struct text opened_core; /* from obhead_open_core(), or empty */
    bool is_frozen;          /* the opened process is read from a copy, which outlasts each call */
    uint64_t moment;         /* grows each time that the session is reset or told to forget */
    struct subject
        subject; /* its own target, which heads the list of those that a command opened */
    const struct obhead_output *output; /* during a command */
    struct progress progress;
    bool is_redacted;    /* during a command with --redact */
    bool ignores_cancel; /* the command has been cancelled, and is writing what it has found */
    struct text input;   /* what the command has read of standard input, in case it runs again */
    bool defers_stops;
    sigset_t outer_signals;
    struct text message;
    struct text warning;  /* about a system call that a pause ended early, until it is reported */
    struct arena results; /* the strings that the last call returned */
    struct chosen_frame chosen_frame;
    VECTOR(struct watch) watches;
    unsigned last_watch_id;
    struct monitor monitor; /* the rounds of `monitor` in a debugger */
    pid_t monitored_pid;
};

static inline bool session_has_host(const struct obhead_session *session)
{
    return session->host.read;
}

static inline bool session_has_opened(const struct obhead_session *session)
{
    return session->opened_pid || session->opened_core.length;
}

/* Whether the session's own target is a process that each question reads anew. */
static inline bool session_is_live(const struct obhead_session *session)
{
    return subject_is_process(&session->subject) && !session->is_frozen;
}

/* Returns a new session for one command on this process, with the output of `model`. */
struct obhead_session *session_create_for_process(const struct obhead_session *model, pid_t pid);

/* Choosing a different file resets the session. A NULL path changes nothing. */
MUST_CHECK bool session_choose_file(struct obhead_session *session, enum file_option option,
                                    const char *path);
MUST_CHECK bool session_choose_files(struct obhead_session *session,
                                     const struct invocation *invocation);

/* Undoes the choice, so that a file that could not be used does not make later commands fail. */
void session_drop_files(struct obhead_session *session, const struct invocation *invocation);

/* Opens the host's target, or the one that the caller named, unless it is open already. */
MUST_CHECK bool session_open_own(struct obhead_session *session);

/* Closes the session's own target, and forgets its name and the chosen files. */
void session_close_own(struct obhead_session *session);

/* Loads the layout, begins a moment and finds the interpreter, unless that has been done. */
MUST_CHECK bool session_open_python(struct obhead_session *session, struct subject *subject);

/* See request_open_other() and request_close_other(). */
struct subject *session_open_other(struct obhead_session *session, const char *name,
                                   struct moment_needs needs);
void session_close_other(struct obhead_session *session, struct subject *other);
void session_close_others(struct obhead_session *session);

/* Returns a request about the session's own target, with no command line or report. */
struct request session_request(struct obhead_session *session);

/* Starts an API call that is not a command: opens the session's own target and fills `request`. */
MUST_CHECK bool session_begin_call(struct obhead_session *session, struct request *request);

/*
 * Resumes the processes. Returns true if a moment was lost, and what was read has been dropped: the
 * caller must then do its work again, from session_begin_call() on.
 */
bool session_must_repeat(struct obhead_session *session);

/* Call this before part of an answer is written. A failure makes session_must_repeat() true. */
MUST_CHECK bool session_commit(struct obhead_session *session);

/* Ends an API call, and sets the message. Returns `succeeded`, or false if an allocation failed. */
bool session_end_call(struct obhead_session *session, bool succeeded);

/* Drops the moment of the session's process unless it is frozen. */
void session_end_question(struct obhead_session *session);

/* Defers Ctrl-Z until no process is paused, since a stopped obhead would keep it paused. */
void session_defer_stops(struct obhead_session *session);
bool session_reads_process(struct obhead_session *session);
void session_resume(struct obhead_session *session);

/* Sets what obhead_message() returns: the message, escaped, and then any warning. */
void session_set_message(struct obhead_session *session, const char *message);
