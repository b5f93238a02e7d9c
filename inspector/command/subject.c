#include "command/subject.h"

#include "command/words.h"
#include "heap/heap_cache.h"
#include "object/python.h"

#include <limits.h>

struct target *subject_open_process(const char *digits, const struct target_options *options)
{
    uint64_t pid = 0;
    if (word_read_number(digits, &pid) && pid && pid <= INT_MAX)
        return target_open_process((pid_t)pid, options);
    error_set(ERROR_USAGE, 0, "'%s' is not a process id; 'pgrep -a python' lists some", digits);
    return NULL;
}

struct target *subject_open_target(const char *name, const struct target_options *options)
{
    if (!word_is_number(name))
        return target_open_core(name, options);
    if (access(name, F_OK) != 0)
        return subject_open_process(name, options);
    error_set(ERROR_USAGE, 0,
              "%s could be a process id or the file of that name; write --pid %s or ./%s", name,
              name, name);
    return NULL;
}

bool subject_is_process(const struct subject *subject)
{
    return subject->target && target_describe(subject->target)->kind == TARGET_PROCESS;
}

void subject_forget(struct subject *subject)
{
    heap_cache_destroy(subject->heap_cache);
    subject->heap_cache = NULL;
    if (subject->python)
        python_destroy(subject->python);
    subject->python = NULL;
    if (subject->target)
        target_forget(subject->target);
}

void subject_close(struct subject *subject)
{
    subject_forget(subject);
    layout_destroy(subject->layout);
    target_destroy(subject->target);
    *subject = (struct subject){.next = subject->next};
}
