#include "command/threads/owners.h"

#include "command/session.h"
#include "command/threads/likeness.h"
#include "runtime/waits/calls.h"
#include "runtime/waits/names.h"

struct stack_options owners_options(const struct request *request)
{
    bool shows_all = !report_is_summary(request->report) || request_flag(request, "all");
    return (struct stack_options){.limit = report_row_limit(request->report),
                                  .reads_locals = request_flag(request, "locals"),
                                  .folds_recursion = !shows_all,
                                  .groups_owners = !shows_all};
}

void owners_add_signal(const struct request *request, struct stack_options *options)
{
    const struct obhead_host *host = &request->session->host;
    struct obhead_position position = {0};
    char reason[OBHEAD_REASON_SIZE];
    if (host->locate && host->locate(host->context, &position, reason)) {
        options->signalled_thread_id = position.signalled_thread_id;
        options->fatal_signal = position.fatal_signal;
    }
}

void owners_free(struct owners *owners)
{
    stack_snapshot_free(&owners->snapshot);
    value_cache_free(&owners->values);
}

static void keep_list(struct value_cache *values, struct address_span objects)
{
    vector_for_each (object, &objects)
        value_cache_keep(values, *object);
}

/* Keeps every value that the owner's row can show. */
static void keep_values(struct value_cache *values, const struct stack_owner *owner)
{
    vector_for_each (frame, &owner->frames) {
        for (size_t i = 0; i < frame->local_count; i++)
            value_cache_keep(values, frame->locals[i].value);
    }
    value_cache_keep(values, owner->raised.value);
    value_cache_keep(values, owner->handled.value);
    if (report_wants(values->request->report, "wait"))
        value_cache_keep(values, owner->wait.object);
    if (owner->kind != STACK_OF_TASK || !report_wants(values->request->report, "object"))
        return;
    value_cache_keep(values, owner->address);
    value_cache_keep(values, owner->task.future);
    keep_list(values, owner->task.gathered);
    keep_list(values, owner->task.primitives);
    keep_list(values, owner->task.entered);
}

struct owners_reading {
    struct request *request;
    struct stack_options options;
    bool (*read)(struct stack_snapshot *snapshot);
    struct owners *owners;
};

static bool read_once(void *context, bool *is_sound)
{
    const struct owners_reading *reading = context;
    struct request *request = reading->request;
    struct stack_snapshot *snapshot = &reading->owners->snapshot;
    struct value_cache *values = &reading->owners->values;
    snapshot->options = reading->options;
    snapshot->reader = frame_reader_start(request->python);
    *values = (struct value_cache){
        .request = request, .budget = request_flag(request, "full") ? REPR_FULL : REPR_BRIEF};
    if (!reading->read(snapshot))
        return false;
    /* Once a damaged value has been printed, it is too late to read the process again. */
    vector_for_each (owner, &snapshot->owners) {
        if (owner->is_shown && request_is_live(request))
            keep_values(values, owner);
    }
    *is_sound = !snapshot->reader.damage && !values->damage;
    return report_is_open(request->report);
}

static void discard(void *context)
{
    owners_free(((struct owners_reading *)context)->owners);
}

bool owners_read(struct request *request, struct stack_options options,
                 bool (*read)(struct stack_snapshot *snapshot), struct owners *owners)
{
    struct stack_snapshot *snapshot = &owners->snapshot;
    struct owners_reading reading = {request, options, read, owners};
    if (!request_read_until_sound(request, (struct repeatable_read){read_once, discard, &reading}))
        return false;
    if (request_is_live(request) && !owners->values.needs_target)
        request_resume(request);
    if (snapshot->reader.damage)
        report_incomplete(request->report, "%s", snapshot->reader.damage);
    return waits_find_names(snapshot) && call_waits_complete(snapshot) &&
           stack_snapshot_find_sources(snapshot);
}

void owners_report(struct owners *owners, const char *key, owner_reporter *report_owner)
{
    const struct stack_snapshot *snapshot = &owners->snapshot;
    struct report *report = owners->values.request->report;
    struct process_digest *digest = owners->values.request->digest;
    report_table (report, key, NULL)
        vector_for_each (owner, &snapshot->listed)
            report_row (report) {
                report_paragraph(report);
                report_owner(&owners->values, snapshot, *owner);
            }
    if (digest && report_is_summary(report))
        likeness_describe(digest, snapshot, &owners->values, key);
}
