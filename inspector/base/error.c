/* Stores the last error of each thread, and counts allocation failures. */
#include "base/error.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define SEPARATOR "; "

static _Thread_local struct error last;
static atomic_uint memory_failures;
static _Thread_local unsigned earlier_memory_failures;

const struct error *error_last(void)
{
    return &last;
}

/* A long path or name must not push out the cause and the remedy, which follow it. */
PRINTF_LIKE(2, 0)
static void keep_both_ends(struct error *error, const char *format, va_list arguments)
{
    const size_t half = sizeof error->message / 2;
    const size_t kept = half - sizeof "…";
    char *whole = NULL;
    int length = vasprintf(&whole, format, arguments);
    if (length < 0)
        return;
    snprintf(error->message + half, half, "…%s", whole + length - kept);
    free(whole);
    size_t after_cause = (size_t)length - error->cause_length;
    if (error->cause_length + strlen(SEPARATOR) > half)
        error->cause_length = strlen(error->message) - min_u64(after_cause, kept);
}

/* Returns the length of the cause within the message, which has `length` bytes. */
PRINTF_LIKE(3, 0)
static size_t measure_cause(const char *message, size_t length, const char *format,
                            va_list arguments)
{
    const char *separator = strstr(format, SEPARATOR);
    if (separator) {
        char cause[sizeof last.message];
        size_t size = min_u64((size_t)(separator - format), sizeof cause - 1);
        *(char *)mempcpy(cause, format, size) = '\0';
        return (size_t)vsnprintf(NULL, 0, cause, arguments);
    }
    size_t inner = last.remedy_start ? strlen(last.message) : 0;
    bool wraps_last = inner && inner <= length && length < sizeof last.message &&
                      !strcmp(message + length - inner, last.message);
    return wraps_last ? length - inner + last.cause_length : length;
}

void error_set(enum error_code code, address_t address, const char *format, ...)
{
    struct error error;
    error.code = code;
    error.address = address;
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    error.cause_length = measure_cause(error.message, length, format, arguments);
    va_end(arguments);
    if (length >= sizeof error.message) {
        va_start(arguments, format);
        keep_both_ends(&error, format, arguments);
        va_end(arguments);
        length = strlen(error.message);
    }
    error.cause_length = min_u64(error.cause_length, length);
    size_t remedy_start = error.cause_length + strlen(SEPARATOR);
    error.remedy_start = remedy_start < length ? remedy_start : 0;
    error_restore(&error);
}

void error_restore(const struct error *saved)
{
    if (saved->code == ERROR_NO_MEMORY)
        memory_failures++;
    /* Searches fail often, so only the used part of the message is copied. */
    memmove(&last, saved, offsetof(struct error, message) + strlen(saved->message) + 1);
}

bool error_is_damage(void)
{
    return last.code == ERROR_MISSING || last.code == ERROR_CORRUPT;
}

void error_watch_memory(void)
{
    earlier_memory_failures = memory_failures;
}

bool error_check_memory(void)
{
    return memory_failures == earlier_memory_failures || fail_no_memory();
}

void *allocate_zeroed(size_t size)
{
    void *object = calloc(1, size);
    if (!object)
        (void)fail_no_memory();
    return object;
}
