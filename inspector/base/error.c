#include "base/error.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static _Thread_local struct error last;
static atomic_uint shortages;
static _Thread_local unsigned earlier_shortages;

const struct error *error_last(void)
{
    return &last;
}

void error_set(enum error_code code, address_t address, const char *format, ...)
{
    char message[sizeof last.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    if (code == ERROR_NO_MEMORY)
        shortages++;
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
    earlier_shortages = shortages;
}

bool error_check_memory(void)
{
    return shortages == earlier_shortages || fail_no_memory();
}
