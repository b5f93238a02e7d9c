/* The `watch` command, and the calls through which the debugger polls and removes a watch. */
#include "command/debugger/selection.h"
#include "command/operand.h"
#include "command/session.h"

static struct watch *find_watch(struct obhead_session *session, unsigned id)
{
    vector_for_each (watch, &session->watches)
        if (watch->id == id)
            return watch;
    error_set(ERROR_NOT_FOUND, 0, "that watch has ended");
    return NULL;
}

bool obhead_watch_poll(struct obhead_session *session, unsigned watch,
                       struct obhead_watch_state *state)
{
    struct request request;
    struct watch *found = find_watch(session, watch);
    bool polled =
        found && session_begin_call(session, &request) && watch_update(request.python, found);
    if (polled)
        *state = found->state;
    return session_end_call(session, polled);
}

void obhead_watch_remove(struct obhead_session *session, unsigned watch)
{
    struct watch *found = find_watch(session, watch);
    if (found) {
        watch_free(found);
        *found = session->watches.items[--session->watches.count];
    }
}

static void report_value(struct report *report, const char *key, const struct watched_value *value)
{
    report_data_text(report, key, value->repr.length ? &value->repr : NULL);
}

static void report_watch(struct request *request, const struct watch *watch)
{
    struct report *report = request->report;
    report_integer(report, "watchpoint", watch->number);
    report_path(report, "path", text_string(&watch->path));
    report_address(report, "holder", watch->holder);
    report_boolean(report, "ended", watch->state.has_ended);
    report_boolean(report, "_has_changed", watch->state.changes);
    if (!watch->state.has_ended && watch->state.changes)
        report_value(report, "old", &watch->previous);
    if (!watch->state.has_ended)
        report_value(report, "value", &watch->value);
    report_sentence(report, STYLE_PLAIN,
                    "{_has_changed?\n}Watchpoint {watchpoint}: {path@name}\n"
                    "{ended?The object at {holder} is being freed, so the watchpoint is deleted.|"
                    "{_has_changed?Old value = {old?{old}|<not set>}\nNew value|Value}"
                    " = {value?{value}|<not set>}}");
}

/* Reports the frame that made the change, or null if the thread has no Python frame. */
static bool report_place(struct request *request)
{
    CLEANUP(selection_free) struct frame_selection selection = {0};
    if (selection_read(request, &selection))
        return selection_report(request, &selection);
    report_null(request->report, "frame");
    return error_last()->code == ERROR_NOT_FOUND || error_is_damage();
}

static bool show(struct request *request, uint64_t number)
{
    vector_for_each (watch, &request->session->watches) {
        if (watch->number == number) {
            report_watch(request, watch);
            return !watch->state.changes || report_place(request);
        }
    }
    return fail(ERROR_NOT_FOUND,
                "obhead has no watchpoint %" PRIu64 " in this inferior; see `info watchpoints`",
                number);
}

static bool resolve_watch(struct request *request, const char *path, struct watch *watch)
{
    const char *dot = strrchr(path, '.');
    if (!dot || !dot[1] || dot[1 + identifier_length(dot + 1)])
        return fail(ERROR_USAGE, "%s ends in no attribute; write OBJECT.name, as in self.total",
                    path);
    struct object holder;
    text_append_bytes(&watch->path, path, (size_t)(dot - path));
    if (!operand_object(request, text_string(&watch->path), &holder))
        return false;
    text_append(&watch->path, dot);
    watch->name_start = (size_t)(dot + 1 - path);
    watch->holder = holder.address;
    return text_check(&watch->path) && watch_update(request->python, watch);
}

static bool start(struct request *request, const char *path)
{
    struct obhead_session *session = request->session;
    struct watch watch = {.id = ++session->last_watch_id};
    if (!resolve_watch(request, path, &watch) || !vector_push(&session->watches, watch)) {
        watch_free(&watch);
        return false;
    }
    char reason[OBHEAD_REASON_SIZE] = "this debugger sets no watchpoints";
    unsigned number = 0;
    if (!session->host.watch ||
        !session->host.watch(session->host.context, watch.id, &number, reason)) {
        obhead_watch_remove(session, watch.id);
        return fail(ERROR_UNSUPPORTED, "%s", reason);
    }
    struct watch *started = find_watch(session, watch.id);
    if (started)
        started->number = number;
    return show(request, number);
}

static bool run(struct request *request)
{
    if (report_is_redacted(request->report))
        return fail(ERROR_USAGE, "a watchpoint shows the value at each stop; leave --redact out");
    if (request_option(request, "show"))
        return show(request, request_number(request, "show", 0));
    if (!request->argument_count)
        return fail(ERROR_USAGE, "nothing to watch was given; write OBJECT.name, as in self.total");
    return start(request, request->arguments[0]);
}

const struct command watch_command = {
    .name = "watch",
    .arguments = {{"OBJECT.NAME", VALUE_OBJECT, OPTIONAL}},
    .question = "Who changes this attribute?",
    .help = "Sets a hardware watchpoint on the word that stores the attribute, and moves it\n"
            "when the storage moves. GDB stops when the attribute is set to another object\n"
            "or deleted, and when its holder is freed. It need not exist yet.",
    .examples = "obhead watch self.total\n"
                "obhead watch shop.config.DEBUG",
    .needs_host = true,
    .options = {{.name = "show",
                 .value = "N",
                 .kind = VALUE_NUMBER,
                 .help = "report on watchpoint N, as GDB does at each of its stops"}},
    .run = run,
};
