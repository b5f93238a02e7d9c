#include "command/session.h"

#include "base/escape.h"
#include "heap/heap_cache.h"
#include "object/create.h"
#include "object/python.h"

#include <string.h>

#define FOR_EACH_PROCESS(each, session)                                       \
    for (struct subject *each = &(session)->subject; each; each = each->next) \
        if (subject_is_process(each))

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
    return !output->progress || session->ignores_cancel ||
           output->progress(output->context, stage, done, total);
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

struct obhead_session *session_create_for_process(const struct obhead_session *model, pid_t pid)
{
    struct obhead_session *session = obhead_session_create(NULL);
    if (!session) {
        (void)fail_no_memory();
        return NULL;
    }
    session->opened_pid = pid;
    session->output = model->output;
    session->is_redacted = model->is_redacted;
    return session;
}

void obhead_session_destroy(struct obhead_session *session)
{
    if (!session)
        return;
    session_close_own(session);
    vector_for_each (watch, &session->watches)
        watch_free(watch);
    vector_free(&session->watches);
    monitor_free(&session->monitor);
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

void session_close_own(struct obhead_session *session)
{
    obhead_session_reset(session);
    session->opened_pid = 0;
    text_free(&session->opened_core);
    for (size_t i = 0; i < FILE_OPTION_COUNT; i++)
        text_free(&session->files[i]);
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

bool session_choose_file(struct obhead_session *session, enum file_option option, const char *path)
{
    struct text *file = &session->files[option];
    if (!path || text_equals(file, path))
        return true;
    if (session->is_frozen)
        return fail(ERROR_USAGE,
                    "--%s cannot change while the session is frozen; call obhead_session_forget()",
                    file_option_names[option]);
    obhead_session_reset(session);
    text_free(file);
    text_append(file, path);
    return text_check(file);
}

bool session_choose_files(struct obhead_session *session, const struct invocation *invocation)
{
    for (size_t i = 0; i < FILE_OPTION_COUNT; i++)
        if (!session_choose_file(session, i, invocation_option(invocation, file_option_names[i])))
            return false;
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

static struct target *open_own_target(struct obhead_session *session)
{
    struct target_options options = session_target_options(session);
    struct obhead_inferior inferior = {0};
    char reason[OBHEAD_REASON_SIZE] = "";
    if (session->opened_pid)
        return target_open_process(session->opened_pid, &options);
    if (session->opened_core.length)
        return target_open_core(session->opened_core.bytes, &options);
    if (!session_has_host(session))
        error_set(ERROR_USAGE, 0,
                  "this session has no target; call obhead_open_process() or obhead_open_core()");
    else if (session->host.describe(session->host.context, &inferior, reason))
        return target_open_host(&session->host, &inferior, &options);
    else
        error_set(ERROR_NOT_FOUND, 0, "%s", reason);
    return NULL;
}

bool session_open_own(struct obhead_session *session)
{
    return session->subject.target || (session->subject.target = open_own_target(session));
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

static void allow_stops_unless_paused(struct obhead_session *session)
{
    FOR_EACH_PROCESS (subject, session) {
        if (target_is_paused(subject->target))
            return;
    }
    if (session->defers_stops)
        pthread_sigmask(SIG_SETMASK, &session->outer_signals, NULL);
    session->defers_stops = false;
}

/* The analyses of a heap keep the names of threads, so they are made again if those change. */
static bool choose_names(struct obhead_session *session, struct subject *subject)
{
    if (subject->python->hides_computed_names == session->is_redacted)
        return true;
    struct heap_cache *fresh = heap_cache_create(subject->python);
    if (!fresh)
        return false;
    heap_cache_destroy(subject->heap_cache);
    subject->heap_cache = fresh;
    subject->python->hides_computed_names = session->is_redacted;
    return true;
}

bool session_open_python(struct obhead_session *session, struct subject *subject)
{
    if (subject->python)
        return choose_names(session, subject);
    struct layout_options options = session_layout_options(session);
    if (!subject->layout && !(subject->layout = layout_create(subject->target, &options)))
        return false;
    if (subject_is_process(subject)) {
        session_defer_stops(session);
        bool has_begun = target_begin_moment(subject->target, subject->needs);
        allow_stops_unless_paused(session);
        if (!has_begun)
            return false;
    }
    subject->python = python_create(subject->target, subject->layout);
    if (subject->python && !(subject->heap_cache = heap_cache_create(subject->python)))
        subject_forget(subject);
    return subject->python && choose_names(session, subject);
}

struct subject *session_open_other(struct obhead_session *session, const char *name,
                                   struct moment_needs needs)
{
    /* A process stays in the list for a repeated command, since it knows what its copy lacked. */
    struct subject **link = &session->subject.next;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    if (!*link && !(*link = allocate_zeroed(sizeof **link)))
        return NULL;
    struct subject *other = *link;
    struct target_options options = session_target_options(session);
    other->name = name;
    other->needs = needs;
    if ((other->target || (other->target = subject_open_target(name, &options))) &&
        session_open_python(session, other))
        return other;
    struct error failure = *error_last();
    session_close_other(session, other);
    error_restore(&failure);
    return NULL;
}

static void remove_other(struct subject **link)
{
    struct subject *other = *link;
    *link = other->next;
    subject_close(other);
    free(other);
}

void session_close_other(struct obhead_session *session, struct subject *other)
{
    struct subject **link = &session->subject.next;
    while (*link != other)
        link = &(*link)->next;
    if (subject_is_process(other))
        subject_forget(other);
    else
        remove_other(link);
}

void session_close_others(struct obhead_session *session)
{
    while (session->subject.next)
        remove_other(&session->subject.next);
}

struct request session_request(struct obhead_session *session)
{
    return (struct request){.session = session,
                            .subject = &session->subject,
                            .target = session->subject.target,
                            .layout = session->subject.layout,
                            .python = session->subject.python,
                            .heap_cache = session->subject.heap_cache};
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
    session_end_question(session);
    return succeeded;
}

void session_end_question(struct obhead_session *session)
{
    text_free(&session->warning);
    session->subject.needs = (struct moment_needs){0};
    if (!session_is_live(session))
        return;
    subject_forget(&session->subject);
    target_reset_moment(session->subject.target, true);
}

bool session_reads_process(struct obhead_session *session)
{
    FOR_EACH_PROCESS (subject, session) {
        return true;
    }
    return false;
}

void session_resume(struct obhead_session *session)
{
    FOR_EACH_PROCESS (subject, session) {
        target_end_moment(subject->target);
        pid_t thread = target_take_disturbed_thread(subject->target);
        if (thread && !session->warning.length)
            text_printf(&session->warning,
                        "the pause ended a system call of thread %d of %s early, as a signal does, "
                        "so a program that does not repeat the call has lost data or seen an error",
                        thread, target_describe(subject->target)->name);
    }
    allow_stops_unless_paused(session);
}

static void start_over(struct subject *subject)
{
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
    bool is_lost = false;
    FOR_EACH_PROCESS (subject, session) {
        is_lost |= target_lost_moment(subject->target);
    }
    FOR_EACH_PROCESS (subject, session) {
        if (is_lost && !(session->is_frozen && subject == &session->subject))
            start_over(subject);
    }
    return is_lost;
}

bool session_commit(struct obhead_session *session)
{
    FOR_EACH_PROCESS (subject, session) {
        if (!target_commit_to_moment(subject->target))
            return false;
    }
    session_resume(session);
    return true;
}
