#include "command/threads/owners.h"

#include <time.h>

enum {
    MOST_ATTEMPTS = 6,
    FIRST_WAIT_NANOSECONDS = 500000, /* it doubles, for a machine too busy to run the target */
    CHECKED_VALUE_BYTES = 16 * 1024,
};

struct stack_options owners_options(const struct request *request)
{
    bool shows_all = report_is_json(request->report) || request_flag(request, "all");
    return (struct stack_options){.limit = report_row_limit(request->report),
                                  .reads_locals = request_flag(request, "locals"),
                                  .folds_recursion = !shows_all,
                                  .groups_owners = !shows_all};
}

bool owners_read(struct request *request, struct stack_options options,
                 bool (*read)(struct stack_snapshot *snapshot), struct stack_snapshot *snapshot)
{
    bool is_process = target_describe(request->target)->kind == TARGET_PROCESS;
    struct repr_budget budget = frame_value_budget(request);
    budget.bytes = min_u64(budget.bytes, CHECKED_VALUE_BYTES);
    size_t value_count = 0;
    for (unsigned attempt = 1;; attempt++) {
        snapshot->options = options;
        snapshot->reader = frame_reader_start(request->python);
        /* Once a value has been written, it is too late to read the process again. */
        if (!read(snapshot) ||
            (is_process && !stack_snapshot_check_values(snapshot, budget, &value_count)))
            return false;
        if (!snapshot->reader.damage || !is_process || attempt == MOST_ATTEMPTS)
            break;
        stack_snapshot_free(snapshot);
        request_resume(request);
        nanosleep(&(struct timespec){.tv_nsec = (long)FIRST_WAIT_NANOSECONDS << attempt}, NULL);
        if (!request_pause_again(request))
            return false;
    }
    if (snapshot->reader.damage)
        report_incomplete(request->report, "%s", snapshot->reader.damage);
    else if (is_process && !value_count)
        request_resume(request); /* with no value to print, only source files are left to read */
    return stack_snapshot_find_sources(snapshot);
}

bool owners_report(struct request *request, const char *key, const struct stack_snapshot *snapshot,
                   owner_reporter *report_owner)
{
    struct report *report = request->report;
    report_begin_table(report, key, NULL);
    vector_for_each (owner, &snapshot->owners) {
        if (!owner->group.size || !report_begin_row(report))
            continue;
        if (owner != snapshot->owners.items)
            report_line_end(report);
        if (!report_owner(request, snapshot, owner))
            return false;
        report_end(report);
    }
    report_end(report);
    return true;
}
