#include "fuzz.h"

#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unictype.h>
#include <unistr.h>

enum {
    MAX_SECONDS_AN_INPUT = 20
};

void fuzz_fail(const char *condition)
{
    fprintf(stderr, "ERROR: not true: %s\nthe last error: %s\n", condition, error_last()->message);
    abort();
}

static void time_out(int signal)
{
    static const char message[] = "ERROR: the input took too long\n";
    (void)signal;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    signal(SIGPROF, time_out);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MAX_SECONDS_AN_INPUT}, NULL);
    fuzz(bytes, size);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    return 0;
}

UNTRACED bool is_plain_text(const char *bytes, size_t length)
{
    const uint8_t *end = (const uint8_t *)bytes + length;
    for (const uint8_t *next = (const uint8_t *)bytes; next < end;) {
        ucs4_t character = *next;
        int size = character < 0x80 ? 1 : u8_mbtoucr(&character, next, (size_t)(end - next));
        if (size < 0 || (character != '\n' && uc_is_cntrl(character)) ||
            (character >= 0x80 && uc_is_property_bidi_control(character)))
            return false;
        next += size;
    }
    return true;
}
