/* Opens files that a target names, and checks whether they are newer than the target. */
#include "target/named_file.h"

#include "target/files.h"
#include "target/internal.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

enum {
    START_TIME_FIELD = 22, /* of /proc/PID/stat, whose second is a name in parentheses */
};

int target_open_file(const struct target *target, const char *path)
{
    const char *root = target->options.sysroot ? target->options.sysroot : target->root;
    if (path[0] == '/' || !target->live_thread)
        return file_open(root, path);

    char folder[PATH_MAX];
    SCOPED_TEXT(whole);
    ssize_t length = readlink(proc_path(target->live_thread, "cwd").text, folder, sizeof folder);
    if (length < 0)
        return -1;
    text_printf(&whole, "%.*s/%s", (int)length, folder, path);
    return file_open(root, text_string(&whole));
}

/* In seconds since 1970, rounded up to a clock tick; 0 if it is not known. */
static double process_start_time(pid_t pid)
{
    SCOPED_TEXT(fields);
    const char *field =
        process_read_file(pid, "stat", &fields) ? strrchr(text_string(&fields), ')') : NULL;
    for (int number = 2; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    if (!field)
        return 0;
    struct timespec since_boot;
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &since_boot);
    clock_gettime(CLOCK_REALTIME, &now);
    return seconds_of(now) - seconds_of(since_boot) +
           (double)(strtoull(field, NULL, 10) + 1) / (double)sysconf(_SC_CLK_TCK);
}

static bool is_after(struct statx_timestamp time, double moment)
{
    return seconds_of((struct timespec){time.tv_sec, time.tv_nsec}) > moment;
}

/*
 * Installers preserve the modification time but create a new file. The change time is no use,
 * because each hard link that conda or uv adds updates it.
 */
bool target_predates_file(const struct target *target, int descriptor)
{
    double moment =
        target->live_thread ? process_start_time(target->description.pid) : target->written_at;
    struct statx status;
    return !target->options.sysroot && moment > 0 &&
           statx(descriptor, "", AT_EMPTY_PATH, STATX_MTIME | STATX_BTIME, &status) == 0 &&
           (is_after(status.stx_mtime, moment) ||
            (status.stx_mask & STATX_BTIME && is_after(status.stx_btime, moment)));
}
