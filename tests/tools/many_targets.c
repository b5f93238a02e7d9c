/* Runs a command that opens each of its arguments as a target, and prints __main__.count of each.
 */
#include "command/topics.h"
#include "heap/heap_cache.h"
#include "obhead/obhead.h"
#include "object/text/repr.h"
#include "runtime/modules.h"

#include <stdio.h>

static bool report_target(struct report *report, const struct subject *subject)
{
    CLEANUP(repr_free) struct repr repr = {0};
    struct path_end end;
    if (!cached_heap(subject->heap_cache) ||
        !modules_follow_path(subject->python, "__main__.count", &end) ||
        !repr_make(subject->python, end.value.object, REPR_BRIEF, &repr))
        return false;
    report_record (report, "target") {
        report_data_text(report, "count", &repr.text);
        report_sentence(report, STYLE_PLAIN, "{count}");
    }
    return true;
}

static bool run(struct request *request)
{
    for (size_t i = 0; request_flag(request, "together") && i < request->argument_count; i++)
        request_open_other(request, request->arguments[i]);
    for (size_t i = 0; i < request->argument_count; i++) {
        struct subject *subject = request_open_other(request, request->arguments[i]);
        if (!subject || !report_target(request->report, subject))
            report_record (request->report, "target") {
                report_string(request->report, "error", error_last()->message);
                report_sentence(request->report, STYLE_PLAIN, "failed: {error}");
            }
        if (subject)
            request_close_other(request, subject);
    }
    return true;
}

static const struct command command = {
    .name = "each",
    .needs = NEEDS_NOTHING,
    .arguments = {{"TARGET", VALUE_TARGET, ONE_OR_MORE}},
    .options = {{.name = "together", .help = "open all the targets before reading any"}},
    .run = run,
};

/* The linker takes this list in place of the library's. */
const struct topic *const topics[] = {TOPIC("Tests", &command), NULL};

static bool write_out(void *context, const char *bytes, size_t length)
{
    return fwrite(bytes, 1, length, context) == length;
}

int main(int count, const char **words)
{
    struct obhead_session *session = obhead_session_create(NULL);
    struct obhead_output output = {.write = write_out, .context = stdout};
    enum obhead_status status = obhead_run(session, (size_t)count - 1, words + 1, &output);
    (void)fputs(obhead_message(session), stderr);
    obhead_session_destroy(session);
    return (int)status;
}
