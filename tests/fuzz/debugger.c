#include "debugger.h"

#include "command/session.h"
#include "fuzz.h"
#include "target/threads.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

static bool describe(void *context, struct obhead_inferior *inferior, char *reason)
{
    (void)reason;
    inferior->core_path = ((struct debugger *)context)->core_path;
    return true;
}

static bool read_memory(void *context, uint64_t address, void *buffer, size_t size)
{
    return target_read(((struct debugger *)context)->own_view, address, buffer, size);
}

static bool locate(void *context, struct obhead_position *position, char *reason)
{
    (void)reason;
    position->thread_id = target_thread(((struct debugger *)context)->own_view, 0)->id;
    return true;
}

static bool set_watch(void *context, unsigned watch, unsigned *number, char *reason)
{
    (void)reason;
    *number = ((struct debugger *)context)->watch = watch;
    return true;
}

static void open_core(struct debugger *debugger)
{
    struct obhead_host host = {describe, read_memory, .locate = locate, .watch = set_watch,
                               .context = debugger};
    require((debugger->session = obhead_session_create(&host)));
    struct request request;
    require(session_end_call(debugger->session, session_begin_call(debugger->session, &request)));
    debugger->target = debugger->session->subject.target;
}

struct debugger *debugger_on_core(uint8_t number)
{
    static struct debugger debuggers[UINT8_MAX + 1];
    struct debugger *debugger = &debuggers[number];
    if (!debugger->core_path[0]) {
        snprintf(debugger->core_path, sizeof debugger->core_path, "cores/%u", number);
        if ((debugger->own_view = target_open_core(debugger->core_path, NULL)))
            open_core(debugger);
    }
    return debugger->session ? debugger : NULL;
}

static bool collect(void *answer, const char *bytes, size_t length)
{
    text_append_bytes(answer, bytes, length);
    return true;
}

static bool is_plain_string(const char *string)
{
    return !string || (is_plain_text(string, strlen(string)) && !strchr(string, '\n'));
}

static enum obhead_status ask(struct debugger *debugger, const char *line, struct text *answer)
{
    struct obhead_output output = {collect, .context = answer, .width = 100, .is_terminal = true};
    enum obhead_status status = obhead_run_line(debugger->session, line, &output);
    const char *message = obhead_message(debugger->session);
    require(status <= OBHEAD_INCOMPLETE && (status != OBHEAD_NO_ANSWER || *message));
    require(is_plain_string(message) && !strstr(message, "out of memory;"));
    if (debugger->watch) {
        obhead_watch_poll(debugger->session, debugger->watch, &(struct obhead_watch_state){0});
        obhead_watch_remove(debugger->session, debugger->watch);
        debugger->watch = 0;
    }
    return status;
}

static void check_json(const struct text *answer, enum obhead_status status)
{
    json_error_t error;
    json_t *parsed = json_loadb(text_string(answer), answer->length,
                                JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
    /* JSON allows such a key, though Jansson does not. */
    require(parsed || json_error_code(&error) == json_error_null_byte_in_key);
    if (parsed && status != OBHEAD_CHECK_FAILED)
        require(json_is_true(json_object_get(parsed, "complete")) == (status == OBHEAD_ANSWERED));
    json_decref(parsed);
}

void debugger_run(struct debugger *debugger, const char *line)
{
    SCOPED_TEXT(answer);
    SCOPED_TEXT(json_line);
    ask(debugger, line, &answer);
    /* Only --raw shows tabs. */
    for (size_t index = 0; strstr(line, "--raw") && index < answer.length; index++)
        if (answer.bytes[index] == '\t')
            answer.bytes[index] = ' ';
    require(is_plain_text(text_string(&answer), answer.length));

    int name_length = (int)strcspn(line, " ");
    text_printf(&json_line, "%.*s --json%s", name_length, line, line + name_length);
    text_truncate(&answer, 0);
    enum obhead_status status = ask(debugger, text_string(&json_line), &answer);
    if (answer.length || status != OBHEAD_NO_ANSWER)
        check_json(&answer, status);
}

static void check_value(const struct obhead_value *value)
{
    require(is_plain_string(value->name) && is_plain_string(value->type) &&
            is_plain_string(value->repr));
}

void debugger_expand(struct debugger *debugger, const char *path)
{
    struct obhead_session *session = debugger->session;
    struct obhead_value value;
    struct obhead_value children[8];
    uint64_t count = 0;
    if (!obhead_resolve(session, 0, path, &value))
        return;
    check_value(&value);
    address_t address = value.address;
    if (obhead_describe(session, address, &(struct obhead_limits){200, 20, false}, &value))
        check_value(&value);
    if (!obhead_count_children(session, address, &count))
        return;
    size_t shown = min_u64(count, COUNT_OF(children));
    if (obhead_list_children(session, address, count - shown, shown, children))
        for (size_t index = 0; index < shown; index++)
            check_value(&children[index]);
}
