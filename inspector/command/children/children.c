#include "command/children/children.h"

#include "command/children/overview.h"
#include "command/children/relations.h"
#include "layout/interpreter.h"
#include "report/stream.h"

#include <time.h>

enum {
    /* A process that is starting, or that is calling execve(), can be read a moment later. */
    MOST_ATTEMPTS = 3,
    RETRY_NANOSECONDS = 20000000,

    /* Private sizes are close if they differ by at most a tenth, or by this much. */
    SMALL_DIFFERENCE = 1 << 20,
};

struct survey {
    struct answer *whole;
    struct report *report;
    struct process_tree tree;
    struct tree_process lone_process; /* in the place of the tree, if the target is not live */
    struct process_waits waits;
    process_deadlock_list deadlocks;
    tree_member_list members;
    struct error failure; /* the most telling, in case no member has an answer */
    enum member_outcome failure_outcome;
    bool has_answer;

    struct tree_member *member; /* whose answer is being made */
    bool has_embedded;          /* part of that answer is in the report */
};

static void survey_free(struct survey *survey)
{
    vector_for_each (member, &survey->members) {
        command_line_free(&member->command_line);
        text_free(&member->message);
        text_free(&member->answer);
    }
    vector_free(&survey->members);
    process_deadlocks_free(&survey->deadlocks);
    process_waits_free(&survey->waits);
    process_tree_free(&survey->tree);
}

static bool fill_part(struct answer *answer, struct report *report)
{
    struct tree_member *member = ((struct survey *)answer->context)->member;
    member->digest = (struct process_digest){0};
    report_integer_or_null(report, "pid", member->process->pid, member->process->pid);
    report_integer_or_null(report, "parent", member->process->parent, member->process->parent);
    command_line_report(report, &member->command_line);
    return answer_run_command(answer, report);
}

static bool take_output(struct answer *answer, const char *bytes, size_t length)
{
    struct survey *survey = answer->context;
    if (report_is_summary(survey->report) && survey->members.count > 1) {
        text_append_bytes(&survey->member->answer, bytes, length);
        return text_check(&survey->member->answer);
    }
    if (!survey->has_embedded)
        report_begin_embedded(survey->report);
    survey->has_embedded = true;
    report_embed(survey->report, bytes, length);
    return report_check_open(survey->report);
}

static bool is_python(struct target *target)
{
    return interpreter_find(target) || error_last()->code != ERROR_UNSUPPORTED;
}

static enum member_outcome explain_failure(const struct obhead_session *session,
                                           const struct tree_member *member, enum error_code code)
{
    const struct subject *subject = &session->subject;
    if (tree_process_has_exited(member->process))
        return MEMBER_EXITED;
    if (subject->python && code == ERROR_NOT_FOUND)
        return MEMBER_UNMATCHED;
    return !subject->target || is_python(subject->target) ? MEMBER_UNREADABLE : MEMBER_NOT_PYTHON;
}

static enum obhead_status answer_in(struct obhead_session *session, struct survey *survey)
{
    struct answer part = {session, survey->whole->invocation, fill_part, take_output,
                          survey,  &survey->member->digest};
    survey->has_embedded = false;
    enum obhead_status status = answer_make(&part);
    if (status == OBHEAD_CHECK_FAILED)
        report_check_failed(survey->report);
    if (status == OBHEAD_INCOMPLETE)
        report_incomplete(survey->report, "the answer for process %d is incomplete",
                          survey->member->process->pid);
    if (status != OBHEAD_ANSWERED || session->warning.length)
        survey->member->digest.likeness = 0;
    return status;
}

/* Sets the member's outcome. Unless that is an answer, `failure` gets the reason. */
static bool try_member(struct survey *survey, struct error *failure)
{
    struct obhead_session *own = survey->whole->session;
    struct tree_member *member = survey->member;
    struct obhead_session *session = session_create_for_process(own, member->process->pid);
    if (!session)
        return false;
    text_free(&member->answer);
    command_line_free(&member->command_line);
    process_command_line(member->process->pid, &member->command_line);
    member->outcome = MEMBER_ANSWERED;
    if (answer_in(session, survey) == OBHEAD_NO_ANSWER) {
        *failure = *error_last();
        member->outcome = explain_failure(session, member, failure->code);
    }
    if (!own->warning.length)
        text_append(&own->warning, text_string(&session->warning));
    obhead_session_destroy(session);
    return true;
}

static bool are_alike(const struct process_digest *one, const struct process_digest *other)
{
    uint64_t first = one->footprint.bytes[PAGES_PRIVATE];
    uint64_t second = other->footprint.bytes[PAGES_PRIVATE];
    uint64_t larger = max_u64(first, second);
    return one->likeness && one->likeness == other->likeness &&
           larger - min_u64(first, second) <= max_u64(larger / 10, SMALL_DIFFERENCE);
}

static void join_group(struct survey *survey, struct tree_member *member)
{
    bool may_group = !invocation_option(survey->whole->invocation, "all");
    member->shown_by = member;
    for (const struct tree_member *first = survey->members.items; may_group && first < member;
         first++) {
        if (first->shown_by == first && are_alike(&first->digest, &member->digest)) {
            member->shown_by = first;
            text_free(&member->answer);
            return;
        }
    }
}

static bool note_failure(struct survey *survey, const struct error *failure)
{
    struct tree_member *member = survey->member;
    if (failure->code == ERROR_CANCELLED || failure->code == ERROR_NO_MEMORY)
        return fail_again(failure);
    if (member->outcome > survey->failure_outcome) {
        survey->failure_outcome = member->outcome;
        survey->failure = *failure;
    }
    if (member->outcome == MEMBER_UNREADABLE || survey->has_embedded)
        report_incomplete(survey->report, "process %d was not read: %s", member->process->pid,
                          failure->message);
    if (member->outcome == MEMBER_EXITED)
        text_printf(&member->message, "process %d has exited", member->process->pid);
    else
        text_append(&member->message, failure->message);
    return true;
}

static bool read_member(struct survey *survey, struct tree_member *member)
{
    struct error failure = {0};
    survey->member = member;
    for (unsigned attempt = 1;; attempt++) {
        if (!progress_report(&survey->whole->session->progress, "reading processes",
                             (uint64_t)(member - survey->members.items), survey->members.count) ||
            !try_member(survey, &failure) || !report_check_open(survey->report))
            return false;
        bool may_pass = failure.code == ERROR_NOT_FOUND || failure.code == ERROR_MISSING ||
                        failure.code == ERROR_CORRUPT;
        if (member->outcome != MEMBER_UNREADABLE || !may_pass || survey->has_embedded ||
            attempt == MOST_ATTEMPTS)
            break;
        nanosleep(&(struct timespec){.tv_nsec = RETRY_NANOSECONDS}, NULL);
    }
    if (member->outcome != MEMBER_ANSWERED)
        return note_failure(survey, &failure);
    survey->has_answer = true;
    if (member->answer.length)
        join_group(survey, member);
    return true;
}

static bool read_members(struct survey *survey)
{
    vector_for_each (process, &survey->tree.members) {
        if (!vector_push(&survey->members, (struct tree_member){.process = *process}))
            return false;
    }
    report_list (survey->report, "processes")
        vector_for_each (member, &survey->members) {
            if (!read_member(survey, member))
                return false;
        }
    if (survey->has_answer)
        return true;
    if (survey->failure_outcome > MEMBER_EXITED)
        return fail_again(&survey->failure);
    return fail(ERROR_NOT_FOUND,
                "neither process %d nor any that descends from it runs Python; 'pgrep -a python' "
                "lists some that do",
                survey->members.items->process->pid);
}

/* A core, a frozen copy and a debugger each have one process, and the session has it open. */
static bool answer_alone(struct survey *survey)
{
    struct obhead_session *session = survey->whole->session;
    survey->lone_process.pid = target_describe(session->subject.target)->pid;
    if (!vector_push(&survey->members, (struct tree_member){.process = &survey->lone_process}))
        return false;
    survey->member = survey->members.items;
    target_command_line(session->subject.target, &survey->member->command_line);
    report_list (survey->report, "processes") {
        if (answer_in(session, survey) == OBHEAD_NO_ANSWER)
            return false;
    }
    report_paragraph(survey->report);
    report_sentence(survey->report, STYLE_FAINT,
                    "This target holds one process; --children finds others only under a process "
                    "id.");
    return true;
}

bool children_run_command(struct answer *answer, struct report *report)
{
    struct obhead_session *session = answer->session;
    CLEANUP(survey_free) struct survey survey = {.whole = answer, .report = report};
    survey.waits.tree = &survey.tree;
    if (!answer_open_target(answer))
        return false;
    /* The waits come first, since a pause wakes some of the threads that sleep. */
    bool has_answered =
        session_is_live(session)
            ? process_tree_read(target_describe(session->subject.target)->pid, &survey.tree) &&
                  process_deadlocks_find(&survey.waits, &survey.deadlocks) && read_members(&survey)
            : answer_alone(&survey);
    if (!has_answered)
        return false;
    overview_report(report, &survey.members);
    relations_report(report, &survey.waits, &survey.deadlocks);
    overview_report_groups(report, &survey.members);
    return true;
}
