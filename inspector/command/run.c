/* Runs one command: parses its words, opens its target, and turns its report into an exit status.
 */
#include "command/help.h"
#include "command/session.h"
#include "command/topics.h"
#include "command/words.h"
#include "report/stream.h"

#include <errno.h>
#include <string.h>

enum {
    /* Until a command on a process has this much to write, it can still be run again. */
    HELD_BACK_BYTES = 4 << 20
};

static bool write_output(void *context, const char *bytes, size_t length)
{
    const struct obhead_output *output = ((struct obhead_session *)context)->output;
    return session_commit(context) &&
           (output->write(output->context, bytes, length) ||
            fail(ERROR_SYSTEM, "the answer could not be written: %s", strerror(errno)));
}

static bool must_wait(void *session, size_t length)
{
    return session_reads_process(session) && length < HELD_BACK_BYTES;
}

static struct report *create_report(struct obhead_session *session,
                                    const struct invocation *invocation)
{
    struct report_options options = {.write = write_output,
                                     .must_wait = must_wait,
                                     .context = session,
                                     .progress = &session->progress,
                                     .width = session->output->width,
                                     .is_terminal = session->output->is_terminal,
                                     .color = session->output->color,
                                     .json = invocation_option(invocation, "json")};
    options.is_summary = !options.json;
    if (invocation->command && options.is_summary)
        options.row_limit = invocation->command->text_rows;
    const char *color = invocation_option(invocation, "color");
    if (color && strcmp(color, "auto") != 0)
        options.color = !strcmp(color, "always");
    options.row_limit = invocation_number(invocation, "limit", options.row_limit);
    return report_create(&options);
}

static bool open_target(struct obhead_session *session, const struct invocation *invocation)
{
    if (invocation->has_target)
        return session_open_own(session);
    if (session->subject.target)
        return true;
    struct target_options options = session_target_options(session);
    const char *pid = invocation_option(invocation, "pid");
    session->subject.target = pid ? subject_open_process(pid, &options)
                                  : subject_open_target(invocation->target, &options);
    return session->subject.target;
}

static bool open_what_is_needed(struct obhead_session *session, const struct invocation *invocation)
{
    enum command_needs needs = invocation->command->needs;
    if (!session_choose_files(session, invocation))
        return false;
    if (needs == NEEDS_NOTHING)
        return true;
    if (!open_target(session, invocation))
        return false;
    /* A whole value may be written before its end is read, when it is too late to start over. */
    session->subject.needs =
        (struct moment_needs){.copy = needs == NEEDS_HEAP,
                              .whole_buffers = invocation_option(invocation, "full") ||
                                               invocation_option(invocation, "raw")};
    if (needs != NEEDS_TARGET)
        return session_open_python(session, &session->subject);
    if (session->is_frozen)
        return fail(ERROR_USAGE,
                    "%s pauses the process itself, but the session is frozen; close its heap walk, "
                    "or call obhead_session_forget()",
                    invocation->command->name);
    if (session_is_live(session))
        session_defer_stops(session);
    return true;
}

static bool run_command(struct obhead_session *session, const struct invocation *invocation,
                        struct report *report)
{
    if (!open_what_is_needed(session, invocation))
        return false;
    struct request request = session_request(session);
    request.invocation = invocation;
    request.report = report;
    request.arguments = invocation->arguments.items;
    request.argument_count = invocation->arguments.count;
    return invocation->command->run(&request);
}

static bool answer(struct obhead_session *session, const struct invocation *invocation,
                   struct report *report)
{
    if (invocation->wants_version) {
        report_string(report, "version", OBHEAD_VERSION);
        report_sentence(report, STYLE_PLAIN, "obhead {version}");
    } else if (!invocation->wants_help) {
        return run_command(session, invocation, report);
    } else if (invocation->command) {
        help_command(report, invocation->command, invocation->has_target);
    } else {
        help_overview(report, invocation->has_target);
    }
    return true;
}

static enum obhead_status refuse(struct obhead_session *session)
{
    session_set_message(session, error_last()->message);
    return OBHEAD_NO_ANSWER;
}

static enum obhead_status finish(struct obhead_session *session, struct report *report)
{
    struct report_outcome outcome;
    if (!report_finish(report, &outcome) || !error_check_memory())
        return refuse(session);
    if (outcome.unsaid_reason)
        session_set_message(session, outcome.unsaid_reason);
    /* A finding decides the status even if part of the target could not be read. */
    if (outcome.check_failed)
        return OBHEAD_CHECK_FAILED;
    return outcome.incomplete ? OBHEAD_INCOMPLETE : OBHEAD_ANSWERED;
}

static enum obhead_status conclude(struct obhead_session *session, struct report *report,
                                   bool answered)
{
    session_set_message(session, ""); /* a host's callback may have made calls of its own */
    bool is_usable = answered || (error_is_damage() && report_has_rows(report));
    if (answered && session->warning.length)
        report_string(report, "warning", session->warning.bytes);
    if (!answered)
        report_incomplete(report, "%s", error_last()->message);
    if (is_usable)
        return finish(session, report);
    refuse(session);
    /* Once part of the JSON has been written, the rest must make it valid. */
    if (report_needs_ending(report))
        finish(session, report);
    return OBHEAD_NO_ANSWER;
}

static enum obhead_status run_report(struct obhead_session *session,
                                     const struct invocation *invocation)
{
    for (;;) {
        struct report *report = create_report(session, invocation);
        if (!report)
            return refuse(session);
        bool answered = answer(session, invocation, report);
        answered &= report_check_stop(report) && error_check_memory();
        bool repeats = session_must_repeat(session) && !report_has_written(report);
        enum obhead_status status =
            repeats ? OBHEAD_NO_ANSWER : conclude(session, report, answered);
        report_destroy(report);
        if (!repeats)
            return status;
    }
}

enum obhead_status obhead_run(struct obhead_session *session, size_t word_count,
                              const char *const *words, const struct obhead_output *output)
{
    CLEANUP(invocation_free) struct invocation invocation = {.find_command = command_find};
    invocation.has_host = session_has_host(session);
    invocation.has_target = invocation.has_host || session_has_opened(session);
    session->output = output;
    error_watch_memory();
    enum obhead_status status = invocation_parse(&invocation, word_count, words)
                                    ? run_report(session, &invocation)
                                    : refuse(session);
    session_close_others(session);
    /* What was read after an allocation failed may be wrong. */
    if (!invocation.has_target || !error_check_memory())
        obhead_session_reset(session);
    if (!session->subject.python)
        session_drop_files(session, &invocation);
    session_end_question(session);
    session->output = NULL;
    session->ignores_cancel = false;
    text_free(&session->input);
    return status;
}

enum obhead_status obhead_run_line(struct obhead_session *session, const char *line,
                                   const struct obhead_output *output)
{
    CLEANUP(words_free) struct words words = {0};
    if (!words_split(&words, line))
        return refuse(session);
    const struct command *command = words.list.count ? command_find(words.list.items[0]) : NULL;
    if (command && command->arguments[0].kind == VALUE_SQL) {
        words.list.count = 0;
        if (!words_split_sql(&words, line))
            return refuse(session);
    }
    return obhead_run(session, words.list.count, words.list.items, output);
}
