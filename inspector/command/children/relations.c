#include "command/children/relations.h"

#include "command/threads/wait_report.h"

#define PROCESS "process {id} {@name \"{name}\"}"

/* Over the keys of add_wait(). */
static const char wait_sentence[] =
    "  {process. " PROCESS "}{_is_main?|, in thread {thread},} waits "
    "{kind=child?for the end of {holders:count=1?|one of }}"
    "{kind=pipe-write?to write to the full {object}, which is read by }"
    "{kind=pipe-read?to read from {object}, which is written by }"
    "{kind=semaphore?for a semaphore that it shares with }"
    "{holders*4 " PROCESS "}{timeout?{@faint , with a timeout}}";

static void add_process(struct report *report, const struct tree_process *process)
{
    who_add(report, (struct who){WHO_PROCESS, (uint64_t)process->pid, .name = process->name});
}

static void report_processes(struct report *report, const char *key, const tree_process_list *list,
                             const struct tree_process *left_out)
{
    report_list (report, key)
        vector_for_each (process, list) {
            if (*process != left_out)
                report_record (report, NULL)
                    add_process(report, *process);
        }
}

static bool is_between_processes(const struct process_wait *wait)
{
    return wait->holders.count > 1 ||
           (wait->holders.count && *wait->holders.items != wait->process);
}

static void add_wait(struct report *report, const struct process_wait *wait)
{
    static const char *const kinds[] = {[PROCESS_WAITS_FOR_CHILD] = "child",
                                        [PROCESS_WAITS_TO_WRITE] = "pipe-write",
                                        [PROCESS_WAITS_TO_READ] = "pipe-read",
                                        [PROCESS_WAITS_FOR_SEMAPHORE] = "semaphore"};
    report_record (report, "process")
        add_process(report, wait->process);
    report_integer(report, "thread", wait->thread);
    report_boolean(report, "_is_main", wait->is_main_thread);
    report_string(report, "kind", kinds[wait->kind]);
    if (wait->kind == PROCESS_WAITS_FOR_CHILD)
        report_null(report, "object");
    else
        report_format(report, "object", "%s:[%" PRIu64 "]",
                      wait->kind == PROCESS_WAITS_FOR_SEMAPHORE ? "semaphore" : "pipe",
                      wait->object);
    report_boolean(report, "timeout", wait->has_timeout);
    report_processes(report, "holders", &wait->holders, wait->process);
}

static bool has_member(const struct process_deadlock *deadlock, const struct tree_process *process)
{
    vector_for_each (member, &deadlock->members) {
        if (*member == process)
            return true;
    }
    return false;
}

static void report_deadlock(struct report *report, const struct process_waits *waits,
                            const struct process_deadlock *deadlock)
{
    report_string(report, "kind", "cycle");
    report_processes(report, "members", &deadlock->members, NULL);
    report_processes(report, "stuck_behind", &deadlock->stuck, NULL);
    report_paragraph(report);
    report_sentence(report, STYLE_WARNING, "Deadlock between {members:count} processes");
    vector_for_each (wait, &waits->all) {
        if (has_member(deadlock, wait->process) && is_between_processes(wait))
            report_record (report, "_wait") {
                add_wait(report, wait);
                report_sentence(report, STYLE_PLAIN, wait_sentence);
            }
    }
    report_sentence(report, STYLE_PLAIN,
                    "{stuck_behind?  Stuck behind them: {stuck_behind*4 " PROCESS "}}");
}

/* Idle workers wait for semaphores, and their helper threads for pipes, which tells a reader
 * little.
 */
static bool is_notable(const struct process_wait *wait, const process_deadlock_list *deadlocks)
{
    vector_for_each (deadlock, deadlocks) {
        if (has_member(deadlock, wait->process))
            return false;
    }
    return wait->kind == PROCESS_WAITS_TO_READ ? wait->is_main_thread
                                               : wait->kind != PROCESS_WAITS_FOR_SEMAPHORE;
}

void relations_report(struct report *report, const struct process_waits *waits,
                      const process_deadlock_list *deadlocks)
{
    report_list (report, "deadlocks")
        vector_for_each (deadlock, deadlocks)
            report_record (report, NULL)
                report_deadlock(report, waits, deadlock);
    bool has_heading = false;
    report_paragraph(report);
    report_list (report, "waits")
        vector_for_each (wait, &waits->all) {
            if (!is_between_processes(wait))
                continue;
            report_record (report, NULL) {
                add_wait(report, wait);
                if (!is_notable(wait, deadlocks))
                    continue;
                if (!has_heading)
                    report_sentence(report, STYLE_HEADING, "Waits between processes");
                has_heading = true;
                report_sentence(report, STYLE_PLAIN, wait_sentence);
            }
        }
}
