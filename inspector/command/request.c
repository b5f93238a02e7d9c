/* What a running command can ask of its command line, its session and the host. */
#include "command/session.h"
#include "command/words.h"
#include "heap/heap.h"
#include "report/stream.h"

#include <string.h>
#include <unistd.h>

enum {
    MOST_READINGS = 6,
    FIRST_REST_MICROSECONDS = 1000, /* doubled after each reading, for a busy machine */
};

bool request_flag(const struct request *request, const char *name)
{
    return invocation_option(request->invocation, name);
}

const char *request_option(const struct request *request, const char *name)
{
    return invocation_option(request->invocation, name);
}

const char *request_option_at(const struct request *request, const char *name, size_t index)
{
    vector_for_each (option, &request->invocation->options)
        if (!strcmp(option->name, name) && index-- == 0)
            return option->value;
    return NULL;
}

uint64_t request_number(const struct request *request, const char *name, uint64_t fallback)
{
    return invocation_number(request->invocation, name, fallback);
}

uint64_t request_argument_number(const struct request *request, size_t index, uint64_t fallback)
{
    return index < request->argument_count ? strtoull(request->arguments[index], NULL, 10)
                                           : fallback;
}

uint64_t request_microseconds(const struct request *request, const char *name, uint64_t fallback)
{
    const char *word = request_option(request, name);
    uint64_t microseconds = 0;
    return word && word_read_duration(word, &microseconds) ? microseconds : fallback;
}

uint64_t request_bytes(const struct request *request, const char *name, uint64_t fallback)
{
    const char *word = request_option(request, name);
    uint64_t bytes = 0;
    return word && word_read_size(word, &bytes) ? bytes : fallback;
}

struct subject *request_open_other(struct request *request, const char *name)
{
    /* After output has been written, it is too late to start over with a fuller copy. */
    struct moment_needs needs = {.copy = true,
                                 .whole_buffers = report_has_written(request->report)};
    return session_open_other(request->session, name, needs);
}

void request_close_other(struct request *request, struct subject *other)
{
    session_close_other(request->session, other);
}

bool request_is_live(const struct request *request)
{
    return session_is_live(request->session);
}

void request_resume(struct request *request)
{
    session_resume(request->session);
}

bool request_pause_again(struct request *request)
{
    if (!request_is_live(request))
        return true;
    subject_forget(request->subject);
    bool is_open = session_open_python(request->session, request->subject);
    request->layout = request->subject->layout;
    request->python = request->subject->python;
    request->heap_cache = request->subject->heap_cache;
    return is_open;
}

bool request_read_until_sound(struct request *request, struct repeatable_read reading)
{
    for (unsigned count = 1;; count++) {
        bool is_sound = false;
        if (!reading.read(reading.context, &is_sound))
            return false;
        if (is_sound || !request_is_live(request) || count == MOST_READINGS)
            return true;
        reading.discard(reading.context);
        request_resume(request);
        usleep(FIRST_REST_MICROSECONDS << (count - 1));
        if (!request_pause_again(request))
            return false;
    }
}

void request_drop_lost_moment(struct request *request)
{
    (void)session_must_repeat(request->session);
}

bool request_has_host(const struct request *request)
{
    return session_has_host(request->session);
}

bool request_evaluate(struct request *request, const char *expression, address_t *address)
{
    const struct obhead_host *host = &request->session->host;
    char reason[OBHEAD_REASON_SIZE] = "";
    if (!host->evaluate)
        return fail(ERROR_UNSUPPORTED, "a C expression needs a debugger; run 'obhead gdb'");
    return host->evaluate(host->context, expression, address, reason) ||
           fail(ERROR_NOT_FOUND, "%s", reason);
}

bool heap_report_damage(struct request *request, const struct heap *heap)
{
    if (heap->damage.code)
        report_incomplete(request->report, "%s", heap->damage.message);
    return true;
}
