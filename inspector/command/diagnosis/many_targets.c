#include "command/diagnosis/many_targets.h"

#include "command/diagnosis/diagnosis_report.h"
#include "command/invocation.h"

/* The strings other than the signature are those of the group's first target. */
struct target_group {
    const char *signature;
    const char *kind; /* this and the next three are NULL for targets without a problem */
    const char *summary;
    const char *message;
    const char *next;
    enum problem_kind gravity;
    VECTOR(const char *) targets;
};

struct unread_target {
    const char *name;
    const char *reason;
};

struct survey {
    VECTOR(struct target_group) groups;
    VECTOR(struct unread_target) unread;
    struct arena arena;
};

static void survey_free(struct survey *survey)
{
    vector_for_each (group, &survey->groups)
        vector_free(&group->targets);
    vector_free(&survey->groups);
    vector_free(&survey->unread);
    arena_free(&survey->arena);
}

static bool join_group(struct survey *survey, const struct problem *problem, const char *name)
{
    struct target_group new = {.signature = "no findings", .gravity = PROBLEM_WASTE + 1};
    if (problem)
        new = (struct target_group){
            text_string(&problem->signature), problem_kind_name(problem->kind),
            text_string(&problem->summary),   problem->message,
            text_string(&problem->next),      .gravity = problem->kind};
    vector_for_each (group, &survey->groups) {
        if (!strcmp(group->signature, new.signature))
            return vector_push(&group->targets, name);
    }
    struct arena *arena = &survey->arena;
    return arena_keep(arena, &new.signature) && arena_keep(arena, &new.summary) &&
           arena_keep(arena, &new.message) && arena_keep(arena, &new.next) &&
           vector_push(&survey->groups, new) &&
           vector_push(&survey->groups.items[survey->groups.count - 1].targets, name);
}

static bool note_unread(struct request *request, struct survey *survey, const char *name)
{
    struct unread_target unread = {name, error_last()->message};
    if (error_last()->code == ERROR_CANCELLED || error_last()->code == ERROR_NO_MEMORY)
        return false;
    report_incomplete(request->report, "%s was not read: %s", name, unread.reason);
    return arena_keep(&survey->arena, &unread.reason) && vector_push(&survey->unread, unread);
}

/* Only one target is open at a time, so that their number costs no memory. */
static bool read_target(struct request *request, struct survey *survey, const char *name)
{
    struct subject *subject = request_open_other(request, name);
    if (!subject)
        return note_unread(request, survey, name);
    struct diagnosis diagnosis = {0};
    bool is_read = diagnosis_make(request, subject, true, &diagnosis) &&
                   join_group(survey, diagnosis.problems.all.items, name);
    diagnosis_report_gaps(request->report, &diagnosis, name);
    if (diagnosis_is_grave(&diagnosis))
        report_check_failed(request->report);
    diagnosis_free(&diagnosis);
    request_close_other(request, subject);
    return is_read;
}

static int compare_groups(const void *left, const void *right)
{
    const struct target_group *first = left;
    const struct target_group *second = right;
    int order = problem_kind_is_grave(second->gravity) - problem_kind_is_grave(first->gravity);
    order = order ? order : !first->kind - !second->kind;
    order = order ? order : compare_u64(second->targets.count, first->targets.count);
    return order ? order : strcmp(first->signature, second->signature);
}

static void report_group(struct report *report, const struct target_group *group)
{
    report_string(report, "signature", group->signature);
    report_strings(report, "targets", group->targets.items, group->targets.count);
    report_string(report, "kind", group->kind);
    diagnosis_report_summary(report, group->summary, group->message);
    report_path(report, "next", group->next);
    report_count(report, "_count", (int64_t)group->targets.count);
    report_paragraph(report);
    report_sentence(report, STYLE_PLAIN,
                    "{@heading {_count} target{_count:s}: {signature}}\n  {targets*5 {}}"
                    "{kind?\n  " SUMMARY_LINE "\n  {@faint Next:} {next}}");
}

bool many_targets_report(struct request *request)
{
    struct report *report = request->report;
    CLEANUP(survey_free) struct survey survey = {0};
    const char *first =
        request->invocation->target ? request->invocation->target : request_option(request, "pid");
    if (first && !read_target(request, &survey, first))
        return false;
    for (size_t i = 0; i < request->argument_count; i++) {
        if (!read_target(request, &survey, request->arguments[i]))
            return false;
    }
    if (!survey.groups.count && survey.unread.count)
        return fail(ERROR_NOT_FOUND, "none of the targets could be read: %s",
                    survey.unread.items->reason);
    vector_sort(&survey.groups, compare_groups);
    report_each_row (report, "groups", NULL, group, &survey.groups)
        report_group(report, group);
    report_list (report, "unread")
        vector_for_each (unread, &survey.unread)
            report_record (report, NULL) {
                report_string(report, "target", unread->name);
                report_string(report, "reason", unread->reason);
            }
    return true;
}
