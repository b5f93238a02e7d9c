#include "target/resident_size.h"

#include "target/internal.h"

#include <string.h>

/* statm has the size and then the resident size, in pages. Both are 0 for a thread that is gone. */
static uint64_t read_statm(pid_t thread)
{
    SCOPED_TEXT(statm);
    if (!process_read_file(thread, "statm", &statm))
        return 0;
    return strtoull(strchrnul(text_string(&statm), ' '), NULL, 10) *
           (uint64_t)sysconf(_SC_PAGESIZE);
}

bool target_resident_size(struct target *target, uint64_t *bytes)
{
    if ((*bytes = read_statm(target->live_thread)))
        return process_runs_the_same_program(target, target->live_thread);
    /* This finds another thread, if only that one has exited. */
    if (!process_refresh(target))
        return false;
    *bytes = read_statm(target->live_thread);
    return true;
}
