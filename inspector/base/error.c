/* Stores the last error of each thread, and counts allocation failures. */
#include "base/error.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static _Thread_local struct error last;
static atomic_uint memory_failures;
static _Thread_local unsigned earlier_memory_failures;

const struct error *error_last(void)
{
    return &last;
}

/* A long path or name must not push out the cause and the remedy, which follow it. */
PRINTF_LIKE(3, 0)
static void keep_both_ends(char *message, size_t size, const char *format, va_list arguments)
{
    char *whole = NULL;
    int length = vasprintf(&whole, format, arguments);
    if (length < 0)
        return;
    size_t kept = size / 2 - sizeof "…";
    snprintf(message + size / 2, size / 2, "…%s", whole + length - kept);
    free(whole);
}

void error_set(enum error_code code, address_t address, const char *format, ...)
{
    char message[sizeof last.message];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof message) {
        va_start(arguments, format);
        keep_both_ends(message, sizeof message, format, arguments);
        va_end(arguments);
    }

    if (code == ERROR_NO_MEMORY)
        memory_failures++;
    last.code = code;
    last.address = address;
    memcpy(last.message, message, strlen(message) + 1);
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
