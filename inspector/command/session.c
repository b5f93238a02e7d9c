#include "command/session.h"

#include "base/escape.h"
#include "object/create.h"
#include "object/python.h"

#include <string.h>

static const char *const file_option_names[FILE_OPTION_COUNT] = {
    [FILE_EXECUTABLE] = "exe",
    [FILE_SYSROOT] = "sysroot",
    [FILE_DEBUG] = "debug-file",
    [FILE_LAYOUT] = "layout",
};

static bool forward_progress(void *context, const char *stage, uint64_t done, uint64_t total)
{
    struct obhead_session *session = context;
    const struct obhead_output *output = session->output;
    if (!output)
        return !session->host.may_continue || session->host.may_continue(session->host.context);
    return !output->progress || output->progress(output->context, stage, done, total);
}

struct obhead_session *obhead_session_create(const struct obhead_host *host)
{
    struct obhead_session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    if (host)
        session->host = *host;
    session->progress = (struct progress){forward_progress, session};
    return session;
}

void obhead_session_destroy(struct obhead_session *session)
{
    if (!session)
        return;
    obhead_session_reset(session);
    for (size_t i = 0; i < FILE_OPTION_COUNT; i++)
        text_free(&session->files[i]);
    vector_for_each (watch, &session->watches)
        watch_free(watch);
    vector_free(&session->watches);
    text_free(&session->opened_core);
    arena_free(&session->results);
    text_free(&session->message);
    text_free(&session->warning);
    free(session);
}

void obhead_session_forget(struct obhead_session *session)
{
    subject_forget(&session->subject);
    session->chosen_frame = (struct chosen_frame){0};
    session->is_frozen = false;
    session->moment++;
}

void obhead_session_reset(struct obhead_session *session)
{
    subject_close(&session->subject);
    session->is_frozen = false;
    session->moment++;
}

const char *obhead_message(const struct obhead_session *session)
{
    return session->message.failed ? "out of memory" : text_string(&session->message);
}

void session_set_message(struct obhead_session *session, const char *message)
{
    text_free(&session->message);
    escape_bytes(&session->message, message, strlen(message), ESCAPE_CONTROLS);
    if (session->warning.length)
        text_printf(&session->message, "%s%s", *message ? "; " : "", session->warning.bytes);
}

bool session_choose_files(struct obhead_session *session, const struct invocation *invocation)
{
    for (size_t i = 0; i < FILE_OPTION_COUNT; i++) {
        const char *path = invocation_option(invocation, file_option_names[i]);
        if (!path || text_equals(&session->files[i], path))
            continue;
        obhead_session_reset(session);
        text_free(&session->files[i]);
        text_append(&session->files[i], path);
        if (!text_check(&session->files[i]))
            return false;
    }
    return true;
}

void session_drop_files(struct obhead_session *session, const struct invocation *invocation)
{
    for (size_t i = 0; i < FILE_OPTION_COUNT; i++) {
        if (invocation_option(invocation, file_option_names[i])) {
            obhead_session_reset(session);
            text_free(&session->files[i]);
        }
    }
}

struct target_options session_target_options(const struct obhead_session *session)
{
    return (struct target_options){.executable = session->files[FILE_EXECUTABLE].bytes,
                                   .sysroot = session->files[FILE_SYSROOT].bytes,
                                   .progress = &session->progress};
}

struct layout_options session_layout_options(const struct obhead_session *session)
{
    return (struct layout_options){.layout_file = session->files[FILE_LAYOUT].bytes,
                                   .debug_file = session->files[FILE_DEBUG].bytes};
}

static bool open_host(struct obhead_session *session)
{
    struct obhead_inferior inferior = {0};
    char reason[OBHEAD_REASON_SIZE] = "";
    if (!session->host.describe(session->host.context, &inferior, reason))
        return fail(ERROR_NOT_FOUND, "%s", reason);
    struct target_options options = session_target_options(session);
    session->subject.target = target_open_host(&session->host, &inferior, &options);
    return session->subject.target;
}

bool session_open_own(struct obhead_session *session)
{
    if (session->subject.target)
        return true;
    if (session_has_host(session))
        return open_host(session);
    if (!session_has_opened(session))
        return fail(ERROR_USAGE,
                    "this session has no target; call obhead_open_process() or obhead_open_core()");
    struct target_options options = session_target_options(session);
    session->subject.target = session->opened_pid
                                  ? target_open_process(session->opened_pid, &options)
                                  : target_open_core(session->opened_core.bytes, &options);
    return session->subject.target;
}

static bool is_process(const struct subject *subject)
{
    return subject->target && target_describe(subject->target)->kind == TARGET_PROCESS;
}

bool session_open_python(struct obhead_session *session, struct subject *subject)
{
    if (subject->python)
        return true;
    struct layout_options options = session_layout_options(session);
    if (!subject->layout && !(subject->layout = layout_create(subject->target, &options)))
        return false;
    if (is_process(subject)) {
        session_defer_stops(session);
        if (!target_begin_moment(subject->target, subject->needs))
            return false;
    }
    subject->python = python_create(subject->target, subject->layout);
    return subject->python;
}

struct request session_request(struct obhead_session *session)
{
    return (struct request){.session = session,
                            .subject = &session->subject,
                            .target = session->subject.target,
                            .layout = session->subject.layout,
                            .python = session->subject.python};
}

bool session_begin_call(struct obhead_session *session, struct request *request)
{
    struct subject *subject = &session->subject;
    arena_free(&session->results);
    if (!session->output)
        error_watch_memory();
    if (!session_open_own(session) || !session_open_python(session, subject))
        return false;
    *request = session_request(session);
    return true;
}

bool session_end_call(struct obhead_session *session, bool succeeded)
{
    if (!error_check_memory()) {
        succeeded = false;
        if (!session->output)
            obhead_session_reset(session);
    }
    session_resume(session);
    session_set_message(session, succeeded ? "" : error_last()->message);
    session_let_go(session);
    return succeeded;
}

void session_let_go(struct obhead_session *session)
{
    text_free(&session->warning);
    session->subject.needs = (struct moment_needs){0};
    if (!is_process(&session->subject) || session->is_frozen)
        return;
    subject_forget(&session->subject);
    target_reset_moment(session->subject.target, true);
}

void session_defer_stops(struct obhead_session *session)
{
    if (session->defers_stops)
        return;
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTSTP);
    sigaddset(&stops, SIGTTIN);
    sigaddset(&stops, SIGTTOU);
    session->defers_stops = !pthread_sigmask(SIG_BLOCK, &stops, &session->outer_signals);
}

bool session_reads_process(const struct obhead_session *session)
{
    return is_process(&session->subject) || is_process(&session->other);
}

static void resume(struct obhead_session *session, struct subject *subject)
{
    if (!is_process(subject))
        return;
    target_end_moment(subject->target);
    pid_t thread = target_take_disturbed_thread(subject->target);
    if (thread && !session->warning.length)
        text_printf(&session->warning,
                    "the pause ended a system call of thread %d of %s early, as a signal does, "
                    "so a program that does not repeat the call has lost data or seen an error",
                    thread, target_describe(subject->target)->name);
}

void session_resume(struct obhead_session *session)
{
    resume(session, &session->subject);
    resume(session, &session->other);
    if (session->defers_stops)
        pthread_sigmask(SIG_SETMASK, &session->outer_signals, NULL);
    session->defers_stops = false;
}

static bool has_lost_moment(const struct subject *subject)
{
    return is_process(subject) && target_lost_moment(subject->target);
}

static void start_over(struct subject *subject)
{
    if (!is_process(subject))
        return;
    subject_forget(subject);
    target_reset_moment(subject->target, false);
    /* A layout that is not from DWARF keeps what was proved of it, perhaps from the lost moment. */
    if (subject->layout && subject->layout->source != LAYOUT_FROM_DWARF) {
        layout_destroy(subject->layout);
        subject->layout = NULL;
    }
}

bool session_must_repeat(struct obhead_session *session)
{
    session_resume(session);
    if (!has_lost_moment(&session->subject) && !has_lost_moment(&session->other))
        return false;
    start_over(&session->subject);
    start_over(&session->other);
    return true;
}

bool session_commit(struct obhead_session *session)
{
    if ((is_process(&session->subject) && !target_commit_to_moment(session->subject.target)) ||
        (is_process(&session->other) && !target_commit_to_moment(session->other.target)))
        return false;
    session_resume(session);
    return true;
}
