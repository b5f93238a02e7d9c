#include "command/threads/wait_report.h"

enum {
    MOST_HOLDERS_SHOWN = 4, /* as WAIT_PHRASE has it */
    MOST_MEMBERS_SHOWN = 12,
    MOST_DEADLOCKS_SHOWN = 20,
};

/* Over the keys of who_add(). */
#define WHO "{kind}{_label? {_label}}{name? {@name \"{name}\"}}"

/* Over the keys of add_wait(). */
#define WAIT_PHRASE                                                                      \
    "{kind=system-call?in|for}{_awaited? {_awaited}}"                                    \
    "{_object? {expression?{expression@name} ({_type@type})|{_type@type} at {_object}}}" \
    "{detail?{_object?:} {detail}}{holders?{_held?, {_held}} {holders*4 " WHO            \
    "{fate=ended?{@warning , which no longer exists}}"                                   \
    "{fate=lost-in-fork?{@warning , which did not survive the fork}}}}"                  \
    "{timeout?{kind=sleep?|{@faint , with a timeout}}}"                                  \
    "{holders?|{kind=lock?; its holder is not known}}"

void who_add(struct report *report, struct who who)
{
    static const char *const kinds[] = {
        [WHO_THREAD] = "thread", [WHO_TASK] = "task", [WHO_PROCESS] = "process"};
    static const char *const fates[] = {
        [WHO_HAS_ENDED] = "ended", [WHO_LOST_IN_FORK] = "lost-in-fork"};
    report_string(report, "kind", kinds[who.kind]);
    if (who.kind == WHO_TASK) {
        report_address(report, "id", who.id);
        report_address(report, "_label", who.name ? 0 : who.id);
    } else {
        report_integer_or_null(report, "id", who.id, (int64_t)who.id);
        report_integer(report, "_label", (int64_t)who.id);
    }
    report_string(report, "name", who.name);
    if (who.fate != WHO_EXISTS)
        report_string(report, "fate", fates[who.fate]);
}

/* What a call waits on may be a file or a peer that is named after data. */
static void report_detail(struct report *report, const char *detail)
{
    const char *object = detail && report_is_redacted(report) ? strstr(detail, " on ") : NULL;
    if (object)
        report_format(report, "detail", "%.*s", (int)(object - detail), detail);
    else
        report_string(report, "detail", detail);
}

/* Adds all but the object's ref, which only a row has. */
static void add_wait(struct report *report, const struct wait *wait)
{
    const struct wait_words *words = wait_words_of(wait->kind);
    size_t most = report_is_summary(report) ? MOST_HOLDERS_SHOWN + 1 : SIZE_MAX;
    bool names_holders_instead = !*words->held && wait->holder_count;
    report_string(report, "kind", words->name);
    report_path(report, "expression", wait->expression);
    report_detail(report, wait->detail);
    report_boolean(report, "timeout", wait->has_timeout);
    report_list (report, "holders")
        for (size_t i = 0; i < min_u64(wait->holder_count, most); i++)
            report_record (report, NULL)
                who_add(report, wait->holders[i]);
    report_string(report, "_awaited", words->awaited);
    report_string(report, "_held", words->held);
    report_string(report, "_type", wait->type ? wait->type : "no object");
    report_address(report, "_object", names_holders_instead ? 0 : wait->object);
}

static bool same_text(const char *one, const char *other)
{
    return one == other || (one && other && strcmp(one, other) == 0);
}

static bool group_has_one_wait(const struct stack_owner *first)
{
    for (const struct stack_owner *owner = first->group.next; owner; owner = owner->group.next) {
        if (owner->wait.object != first->wait.object ||
            !same_text(owner->wait.detail, first->wait.detail) ||
            (first->wait.holder_count && owner->wait.holder_count &&
             owner->wait.holders->id != first->wait.holders->id))
            return false;
    }
    return true;
}

void wait_report(struct value_cache *values, const struct stack_owner *owner, bool has_sentence)
{
    struct report *report = values->request->report;
    report_record_if (report, "wait", owner->wait.kind != WAIT_NONE) {
        add_wait(report, &owner->wait);
        if (report_wants(report, "object"))
            value_report(values, "object", owner->wait.object);
    }
    if (!has_sentence || owner->wait.kind == WAIT_NONE)
        return;
    report_string(report, "_verb",
                  !owner->group.next          ? "Waits"
                  : group_has_one_wait(owner) ? "All wait"
                                              : "Each has its own wait, such as");
    report_boolean(report, "_is_deadlocked", owner->deadlock);
    report_boolean(report, "_is_stuck", owner->stuck_behind);
    report_sentence(report, STYLE_PLAIN,
                    "  {_verb} {wait. " WAIT_PHRASE "}{@warning {_is_deadlocked?  (deadlocked)}"
                    "{_is_stuck?  (stuck behind a deadlock)}}");
}

static void report_member(struct report *report, struct stack_owner *member, bool has_sentence)
{
    const struct stack_frame *frame = stack_owner_waiting_frame(member);
    who_add(report, stack_owner_who(member));
    if (!has_sentence)
        return;
    report_string(report, "_file", frame ? frame->code->file : NULL);
    report_integer_or_null(report, "_line", frame && frame->line != NO_LINE,
                           frame ? frame->line : 0);
    report_record (report, "_wait")
        add_wait(report, &member->wait);
    report_sentence(report, STYLE_PLAIN,
                    "  " WHO "{_file? at {_file}{_line?:{_line}}}\n    waits {_wait. " WAIT_PHRASE
                    "}");
}

static void report_deadlock(struct value_cache *values, const struct stack_snapshot *snapshot,
                            const struct deadlock *deadlock, bool has_sentences)
{
    struct report *report = values->request->report;
    size_t count = deadlock->member_count;
    bool shows_all = !snapshot->options.groups_owners;
    size_t shown = shows_all ? count : min_u64(count, MOST_MEMBERS_SHOWN);
    report_string(report, "kind", deadlock->kind == DEADLOCK_CYCLE ? "cycle" : "holder-gone");
    report_string(report, "_noun",
                  deadlock->members[0]->kind == STACK_OF_THREAD ? "thread" : "task");
    report_boolean(report, "_is_abandoned", deadlock->members[0]->wait.is_abandoned);
    report_count(report, "_size", (int64_t)count);
    report_count(report, "_hidden", (int64_t)(count - shown));
    if (has_sentences) {
        report_paragraph(report);
        report_sentence(report, STYLE_WARNING,
                        "Deadlock{kind=cycle?{_size=1?: a {_noun} waits for itself| between "
                        "{_size} {_noun}s}|: {_is_abandoned?no thread is left to release the "
                        "lock|the holder is gone}}");
    }
    report_list (report, "members")
        for (size_t i = 0; i < count; i++)
            report_record (report, NULL)
                report_member(report, deadlock->members[i], has_sentences && i < shown);
    report_list (report, "stuck_behind")
        for (size_t i = 0; i < deadlock->stuck_count; i++) {
            if (i <= MOST_HOLDERS_SHOWN || !report_is_summary(report))
                report_record (report, NULL)
                    who_add(report, stack_owner_who(deadlock->stuck[i]));
        }
    report_count(report, "_stuck", (int64_t)deadlock->stuck_count);
    if (has_sentences)
        report_sentence(report, STYLE_PLAIN,
                        "{_hidden?  … and {_hidden} more; --all shows them\n}"
                        "{_stuck?  {_stuck} more {_stuck=1?is|are} stuck behind {_size=1?it|them}: "
                        "{stuck_behind*4 " WHO "}}");
}

void deadlocks_report(struct value_cache *values, const struct stack_snapshot *snapshot)
{
    struct report *report = values->request->report;
    size_t count = snapshot->deadlocks.count;
    size_t shown = snapshot->options.groups_owners ? min_u64(count, MOST_DEADLOCKS_SHOWN) : count;
    report_list (report, "deadlocks")
        for (size_t i = 0; i < count; i++)
            report_record (report, NULL)
                report_deadlock(values, snapshot, snapshot->deadlocks.items[i], i < shown);
    report_count(report, "_more_deadlocks", (int64_t)(count - shown));
    report_sentence(report, STYLE_WARNING,
                    "{_more_deadlocks?\n{_more_deadlocks} more deadlock{_more_deadlocks:s}; --all "
                    "shows them.}");
}
