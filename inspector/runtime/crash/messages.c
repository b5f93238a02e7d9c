#include "runtime/crash/messages.h"

#include "object/read.h"
#include "target/call_site.h"
#include "target/modules/module.h"

#include <unistr.h>

enum {
    LONGEST_MESSAGE = 2000,
    SHORTEST_INFERRED = 8, /* the bytes of a pointer can pass for a shorter one */
    MOST_SEARCHED_FRAMES = 6,
    MOST_SEARCHED_BYTES = 16 << 10,
};

bool message_append(struct python *python, address_t address, struct text *out)
{
    SCOPED_TEXT(message);
    const uint8_t *byte = NULL;
    while (message.length <= LONGEST_MESSAGE && !message.failed &&
           (byte = read_bytes(python, address++, 1)) && *byte) {
        if ((*byte < ' ' && !strchr("\t\n\r\033", *byte)) || *byte == 0x7f)
            return false;
        text_append_char(&message, (char)*byte);
    }
    text_shorten(&message, LONGEST_MESSAGE);
    while (message.length && message.bytes[message.length - 1] == '\n')
        text_truncate(&message, message.length - 1);
    if (!byte || !message.length || u8_check((const uint8_t *)message.bytes, message.length))
        return false;
    text_append(out, message.bytes);
    return true;
}

/* glibc keeps the message for debuggers, after the size of its mapping (include/stdlib.h). */
bool message_append_libcs(struct python *python, struct text *out)
{
    for (size_t i = 0; i < target_module_count(python->target); i++) {
        struct module *module = target_module(python->target, i);
        address_t variable = 0;
        address_t record = 0;
        if (code_is_runtimes(python->target, module_start(module)) &&
            module_find_export(module, "__abort_msg", &variable))
            return read_word(python, variable, &record) && record &&
                   message_append(python, record + sizeof(uint32_t), out);
    }
    return false;
}

/* Python/pylifecycle.c has Py_FatalError(), _Py_FatalErrorFunc(), _Py_FatalErrorFormat() and
 * _Py_FatalRefcountErrorFunc(). All but the first also take their caller's name. */
static bool is_fatal_function(const char *name)
{
    return strncmp(name + (*name == '_'), "Py_Fatal", strlen("Py_Fatal")) == 0;
}

static bool is_identifier(const struct text *text)
{
    return !text_string(text)[strspn(text_string(text), "_0123456789abcdefghijklmnopqrstuvwxyz"
                                                        "ABCDEFGHIJKLMNOPQRSTUVWXYZ")];
}

/* CPython keeps no copy of the message, but nearly every caller passes a string constant. */
static bool read_constants(struct python *python, address_t return_address, bool takes_name,
                           struct text *function, struct text *message)
{
    CLEANUP(vector_free) address_list constants = {0};
    if (!call_site_constants(python->target, return_address, &constants))
        return false;
    vector_for_each (constant, &constants) {
        SCOPED_TEXT(string);
        if (!target_module_at(python->target, *constant) ||
            !message_append(python, *constant, &string))
            continue;
        struct text *place =
            takes_name && !function->length && is_identifier(&string) ? function : message;
        if (!place->length)
            text_append(place, text_string(&string));
    }
    return true;
}

static bool has_words(const struct text *text)
{
    size_t letters = 0;
    for (size_t i = 0; i < text->length; i++)
        letters += (unsigned)(text->bytes[i] | ' ') - 'a' <= 'z' - 'a';
    return letters > text->length / 2 && strchr(text->bytes, ' ');
}

static void keep_if_longer(struct python *python, address_t address, struct text *longest)
{
    SCOPED_TEXT(string);
    if (message_append(python, address, &string) && string.length >= SHORTEST_INFERRED &&
        string.length > longest->length && has_words(&string)) {
        text_truncate(longest, 0);
        text_append(longest, string.bytes);
    }
}

/* A message that was made at run time is in a caller's buffer, or a caller still points to it. */
static void infer_message(const struct crash_site *site, size_t caller, struct text *message)
{
    struct python *python = site->python;
    size_t end =
        min_u64(caller + MOST_SEARCHED_FRAMES, min_u64(site->before_python, site->count - 1));
    for (size_t i = caller; i < end && !message->length; i++) {
        address_t start = site->frames[i].sp;
        uint64_t word = 0;
        for (address_t at = start;
             at < min_u64(site->frames[i + 1].sp, start + MOST_SEARCHED_BYTES) &&
             read_word(python, at, &word);
             at += WORD) {
            keep_if_longer(python, at, message);
            if (!target_module_at(python->target, word))
                keep_if_longer(python, word, message);
        }
    }
}

/* Reporting one error may cause another. Returns the innermost frame of the outermost run of calls
 * to those functions, or 0. */
static size_t find_first_error(const struct crash_site *site)
{
    size_t frame = min_u64(site->count, MOST_RUNTIME_FRAMES);
    while (frame && !is_fatal_function(site_function(site, frame - 1)))
        frame--;
    while (frame && is_fatal_function(site_function(site, frame - 1)))
        frame--;
    return frame;
}

bool fatal_error_find(const struct crash_site *site, struct fatal_error *error)
{
    SCOPED_TEXT(function);
    SCOPED_TEXT(message);
    for (size_t i = find_first_error(site) + 1; i < site->count && !message.length; i++) {
        const char *callee = site_function(site, i - 1);
        if (!is_fatal_function(callee))
            break;
        error->was_called = true;
        error->caller = i;
        if (!read_constants(site->python, site->frames[i].pc, *callee == '_', &function, &message))
            return false;
    }
    if (error->was_called && !message.length) {
        infer_message(site, error->caller, &message);
        error->is_inferred = message.length;
    }
    if (message.length)
        text_printf(&error->message, "%s%s%s", text_string(&function), function.length ? ": " : "",
                    message.bytes);
    return text_check(&message) && text_check(&error->message);
}
