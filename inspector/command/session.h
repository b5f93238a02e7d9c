/* The inside of the public handle: the targets that are open, and what holds them still. */
#pragma once

#include "base/vector.h"
#include "command/debugger/selection.h"
#include "command/debugger/watch.h"
#include "command/invocation.h"
#include "obhead/debugger.h"

#include <signal.h>

/* The options that choose files. Under a host, each holds until it is given again. */
enum file_option {
    FILE_EXECUTABLE,
    FILE_SYSROOT,
    FILE_DEBUG,
    FILE_LAYOUT,
    FILE_OPTION_COUNT,
};

struct obhead_session {
    struct obhead_host host; /* zeroed in the shell */
    struct text files[FILE_OPTION_COUNT];
    int opened_pid; /* the target that the caller opened, if any: this process, or that core */
    struct text opened_core;
    bool is_frozen;  /* the opened process is read from a copy */
    uint64_t moment; /* grows whenever the caller has what was read dropped */
    struct subject subject;
    struct subject other;
    const struct obhead_output *output; /* during a command */
    struct progress progress;
    bool defers_stops;
    sigset_t outer_signals;
    struct text message;
    struct text warning;  /* of a system call that a pause ended early, until it has been said */
    struct arena results; /* the strings that the last call gave out */
    struct chosen_frame chosen_frame;
    VECTOR(struct watch) watches;
    unsigned last_watch_id;
};

static inline bool session_has_host(const struct obhead_session *session)
{
    return session->host.read;
}

static inline bool session_has_opened(const struct obhead_session *session)
{
    return session->opened_pid || session->opened_core.length;
}

MUST_CHECK bool session_choose_files(struct obhead_session *session,
                                     const struct invocation *invocation);

/* Takes back the choice, so that a file that could not be used does not spoil later commands. */
void session_drop_files(struct obhead_session *session, const struct invocation *invocation);
struct target_options session_target_options(const struct obhead_session *session);
struct layout_options session_layout_options(const struct obhead_session *session);

/* Each does nothing where an earlier command has done it. */
MUST_CHECK bool session_open_own(struct obhead_session *session); /* the host's, or the opened */
MUST_CHECK bool session_open_python(struct obhead_session *session, struct subject *subject);

/* With what is open so far, and no command line or report. */
struct request session_request(struct obhead_session *session);

/* Starts a call that is no command: a request about the session's own target, without a report. */
MUST_CHECK bool session_begin_call(struct obhead_session *session, struct request *request);

/*
 * Lets the processes run on. True if what was read of one is not of one moment, and has been
 * dropped: the caller must then do its work again, from session_begin_call() on.
 */
bool session_must_repeat(struct obhead_session *session);

/* Before part of an answer is given out. A failure makes session_must_repeat() true. */
MUST_CHECK bool session_commit(struct obhead_session *session);

/* Gives `succeeded` back, or false if memory ran short; then the error is the session's message. */
bool session_end_call(struct obhead_session *session, bool succeeded);

/* Lets an opened process run on after a call or a command, unless the session is frozen. */
void session_let_go(struct obhead_session *session);

/* Keeps Ctrl-Z waiting until no target is paused, since a stopped obhead would hold it still. */
void session_defer_stops(struct obhead_session *session);
bool session_reads_process(const struct obhead_session *session);
void session_resume(struct obhead_session *session);

/* For obhead_message(), which gives any warning after it. */
void session_set_message(struct obhead_session *session, const char *message);
