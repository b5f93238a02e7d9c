/* Runs one command line: parses its words, chooses who answers them, and tidies the session. */
#include "command/children/children.h"
#include "command/help.h"
#include "command/topics.h"
#include "command/words.h"
#include "object/identifier.h"
#include "report/redact.h"

static bool fill(struct answer *answer, struct report *report)
{
    const struct invocation *invocation = answer->invocation;
    if (invocation->wants_version) {
        report_string(report, "version", OBHEAD_VERSION);
        report_sentence(report, STYLE_PLAIN, "obhead {version}");
    } else if (!invocation->wants_help) {
        return invocation_option(invocation, "children") ? children_run_command(answer, report)
                                                         : answer_run_command(answer, report);
    } else if (invocation->command) {
        help_command(report, invocation->command, invocation->has_target);
    } else {
        help_overview(report, invocation->has_target);
    }
    return true;
}

/* Parsing may fail before it comes to the option, and its message must be redacted too. */
static bool asks_to_redact(size_t word_count, const char *const *words)
{
    return is_listed_name("--redact", words, word_count);
}

static void redact_session_message(struct obhead_session *session, size_t word_count,
                                   const char *const *words)
{
    struct text redacted = {0};
    redact_message(&redacted, text_string(&session->message), words, word_count);
    text_free(&session->message);
    session->message = redacted;
}

enum obhead_status obhead_run(struct obhead_session *session, size_t word_count,
                              const char *const *words, const struct obhead_output *output)
{
    CLEANUP(invocation_free) struct invocation invocation = {.find_command = command_find};
    invocation.has_host = session_has_host(session);
    invocation.has_target = invocation.has_host || session_has_opened(session);
    struct answer answer = {session, &invocation, .fill = fill};
    session->output = output;
    session->is_redacted = asks_to_redact(word_count, words);
    error_watch_memory();
    enum obhead_status status = invocation_parse(&invocation, word_count, words)
                                    ? answer_make(&answer)
                                    : answer_refuse(session);
    if (session->is_redacted)
        redact_session_message(session, word_count, words);
    session->is_redacted = false;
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
        return answer_refuse(session);
    const struct command *command = words.list.count ? command_find(words.list.items[0]) : NULL;
    if (command && command->arguments[0].kind == VALUE_SQL) {
        words.list.count = 0;
        if (!words_split_sql(&words, line))
            return answer_refuse(session);
    }
    return obhead_run(session, words.list.count, words.list.items, output);
}
