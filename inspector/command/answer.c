#include "command/answer.h"

#include "report/stream.h"

#include <errno.h>
#include <string.h>

enum {
    /* Until a command on a process has this much to write, it can still be run again. */
    HELD_BACK_BYTES = 4 << 20
};

static bool write_output(void *context, const char *bytes, size_t length)
{
    struct answer *answer = context;
    const struct obhead_output *output = answer->session->output;
    if (!session_commit(answer->session))
        return false;
    if (answer->divert)
        return answer->divert(answer, bytes, length);
    return output->write(output->context, bytes, length) ||
           fail(ERROR_SYSTEM, "the answer could not be written: %s", strerror(errno));
}

static bool must_wait(void *answer, size_t length)
{
    return session_reads_process(((struct answer *)answer)->session) && length < HELD_BACK_BYTES;
}

static struct report *create_report(struct answer *answer)
{
    struct obhead_session *session = answer->session;
    const struct invocation *invocation = answer->invocation;
    struct report_options options = {.write = write_output,
                                     .must_wait = must_wait,
                                     .context = answer,
                                     .progress = &session->progress,
                                     .width = session->output->width,
                                     .is_terminal = session->output->is_terminal,
                                     .color = session->output->color,
                                     .json = invocation_option(invocation, "json")};
    options.is_summary = !options.json;
    options.is_redacted = session->is_redacted && !invocation->wants_help;
    if (invocation->command && options.is_summary)
        options.row_limit = invocation->command->text_rows;
    const char *color = invocation_option(invocation, "color");
    if (color && strcmp(color, "auto") != 0)
        options.color = !strcmp(color, "always");
    options.row_limit = invocation_number(invocation, "limit", options.row_limit);
    return report_create(&options);
}

bool answer_open_target(const struct answer *answer)
{
    struct obhead_session *session = answer->session;
    const struct invocation *invocation = answer->invocation;
    if (!session_choose_files(session, invocation))
        return false;
    if (session_has_host(session) || session_has_opened(session))
        return session_open_own(session);
    if (session->subject.target)
        return true;
    struct target_options options = session_target_options(session);
    const char *pid = invocation_option(invocation, "pid");
    session->subject.target = pid ? subject_open_process(pid, &options)
                                  : subject_open_target(invocation->target, &options);
    return session->subject.target;
}

static bool open_what_is_needed(const struct answer *answer)
{
    struct obhead_session *session = answer->session;
    const struct invocation *invocation = answer->invocation;
    enum command_needs needs = invocation->command->needs;
    if (needs == NEEDS_NOTHING || invocation_has_many_targets(invocation))
        return session_choose_files(session, invocation);
    if (!answer_open_target(answer))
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

bool answer_run_command(struct answer *answer, struct report *report)
{
    const struct invocation *invocation = answer->invocation;
    if (!open_what_is_needed(answer))
        return false;
    struct request request = session_request(answer->session);
    request.digest = answer->digest;
    request.invocation = invocation;
    request.report = report;
    request.arguments = invocation->arguments.items;
    request.argument_count = invocation->arguments.count;
    return invocation->command->run(&request);
}

enum obhead_status answer_refuse(struct obhead_session *session)
{
    session_set_message(session, error_last()->message);
    return OBHEAD_NO_ANSWER;
}

static enum obhead_status finish(struct obhead_session *session, struct report *report)
{
    struct report_outcome outcome;
    if (!report_finish(report, &outcome) || !error_check_memory())
        return answer_refuse(session);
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
    answer_refuse(session);
    /* Once part of the JSON has been written, the rest must make it valid. */
    if (report_needs_ending(report))
        finish(session, report);
    return OBHEAD_NO_ANSWER;
}

enum obhead_status answer_make(struct answer *answer)
{
    struct obhead_session *session = answer->session;
    for (;;) {
        struct report *report = create_report(answer);
        if (!report)
            return answer_refuse(session);
        bool answered = answer->fill(answer, report);
        answered &= report_check_stop(report) && error_check_memory();
        bool repeats = session_must_repeat(session) && !report_has_written(report);
        enum obhead_status status =
            repeats ? OBHEAD_NO_ANSWER : conclude(session, report, answered);
        report_destroy(report);
        if (!repeats)
            return status;
    }
}
