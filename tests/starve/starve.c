/*
 * starve TRIALS WORD...: runs a command again and again, and refuses another allocation each time,
 * whichever library asks for it. The answer must be the same, or else say that it is not whole.
 */
#include "obhead/obhead.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <locale.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static atomic_size_t allocation_count;
static size_t first_refused, refused_count;

/* ASan allocates before it is ready to check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

/* GMP and libdw cannot fail, so obhead asks for their share before it calls them. Nor can ASan,
 * when it asks where a new thread's stack is. */
static bool is_for_fragile_library(void)
{
    void *callers[12];
    Dl_info caller;
    for (int left = backtrace(callers, sizeof callers / sizeof *callers); left--;)
        if (dladdr(callers[left], &caller) &&
            (strstr(caller.dli_fname, "/libgmp.so") || strstr(caller.dli_fname, "/libdw.so") ||
             (caller.dli_sname && strcmp(caller.dli_sname, "pthread_getattr_np") == 0)))
            return true;
    return false;
}

UNCHECKED static bool refuses(void)
{
    if (allocation_count++ - first_refused >= refused_count || is_for_fragile_library())
        return false;
    errno = ENOMEM;
    return true;
}

#define INTERPOSE(name, parameters, arguments)                                                  \
    void *__libc_##name parameters;                                                             \
    void *__interceptor_##name parameters __attribute__((weak));                                \
    UNCHECKED void *name parameters                                                             \
    {                                                                                           \
        if (refuses())                                                                          \
            return NULL;                                                                        \
        return __interceptor_##name ? __interceptor_##name arguments : __libc_##name arguments; \
    }

INTERPOSE(malloc, (size_t size), (size))
INTERPOSE(calloc, (size_t nmemb, size_t size), (nmemb, size))
INTERPOSE(realloc, (void *ptr, size_t size), (ptr, size))

/* The leak check passes over what the loader keeps, but not when it gets that through us. And
 * glibc's newlocale() loses a name when one of its later allocations is refused. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:ld-linux\nleak:_nl_normalize_codeset";
}

struct answer {
    enum obhead_status status;
    size_t length;
    char text[1 << 22];
};

static bool collect(void *context, const char *bytes, size_t length)
{
    struct answer *answer = context;
    if (length >= sizeof answer->text - answer->length)
        abort();
    memcpy(answer->text + answer->length, bytes, length);
    answer->length += length;
    return true;
}

static void ask(size_t word_count, const char *const *words, struct answer *answer)
{
    struct obhead_output output = {collect, .context = answer, .width = 100};
    answer->length = 0;
    allocation_count = 0;
    struct obhead_session *session = obhead_session_create(NULL);
    answer->status = session ? obhead_run(session, word_count, words, &output) : OBHEAD_NO_ANSWER;
    const char *message = session ? obhead_message(session) : "out of memory";
    collect(answer, message, strlen(message) + 1);
    obhead_session_destroy(session);
    refused_count = 0;
}

static bool is_acceptable(const struct answer *answer, const struct answer *whole)
{
    if (answer->status == whole->status && strcmp(answer->text, whole->text) == 0)
        return true;
    if (answer->status >= OBHEAD_NO_ANSWER &&
        (strstr(answer->text, "out of memory") || strstr(answer->text, strerror(ENOMEM))))
        return true;
    size_t same = 0;
    while (answer->text[same] && answer->text[same] == whole->text[same])
        same++;
    same = same > 40 ? same - 40 : 0;
    printf("allocation %zu: status %d\n  got      %.100s\n  expected %.100s\n", first_refused,
           answer->status, answer->text + same, whole->text + same);
    return false;
}

int main(int count, const char *const *arguments)
{
    static struct answer whole;
    static struct answer starved;
    size_t trials = strtoul(arguments[1], NULL, 10);
    is_for_fragile_library();       /* whose first call allocates */
    setlocale(LC_CTYPE, "C.UTF-8"); /* which glibc would not try again after a failure */
    /* The first run fills the cache and loads libraries. */
    for (int run = 0; run < 2; run++)
        ask(count - 2, arguments + 2, &whole);
    size_t total = allocation_count;
    size_t failures = 0;
    size_t refusals = 0;
    for (size_t trial = 0; trial < trials && trial < 2 * total; trial++) {
        /* Every other time, memory stays short. */
        first_refused = trials < 2 * total ? trial * total / trials : trial / 2;
        fprintf(stderr, "refusing allocation %zu of %zu\n", first_refused, total);
        refused_count = trial % 2 ? SIZE_MAX - first_refused : 1;
        ask(count - 2, arguments + 2, &starved);
        failures += !is_acceptable(&starved, &whole);
        refusals += starved.status == OBHEAD_NO_ANSWER;
    }
    printf("status %d; %zu refusals, %zu failures\n", whole.status, refusals, failures);
    return failures || !refusals || whole.status == OBHEAD_NO_ANSWER;
}
