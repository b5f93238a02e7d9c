/* Reads the files of /proc that describe a process and its threads. */
#include "target/internal.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

bool process_read_file(pid_t thread, const char *name, struct text *out)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", thread, name);
    text_truncate(out, 0);
    return file_read(path, out);
}

const char *status_field(const struct text *status, const char *key)
{
    char pattern[32];
    int length = snprintf(pattern, sizeof pattern, "\n%s:", key);
    const char *found = strstr(text_string(status), pattern);
    return found ? found + length + strspn(found + length, " \t") : "";
}

bool status_is_dead(const struct text *status)
{
    char state = *status_field(status, "State");
    return !state || state == 'Z' || state == 'X';
}

pid_t status_innermost_id(const struct text *status, const char *key, pid_t id)
{
    for (char *rest = (char *)status_field(status, key); *rest && *rest != '\n';) {
        id = (pid_t)strtol(rest, &rest, 10);
        if (*rest != '\t')
            break;
    }
    return id;
}

bool process_each_thread(pid_t pid, bool (*visit)(void *context, pid_t thread), void *context)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return fail(ERROR_NOT_FOUND, "cannot list the threads of process %d: %s", pid,
                    strerror(errno));
    bool going = true;
    for (const struct dirent *entry = NULL; going && (entry = readdir(folder));)
        going = entry->d_name[0] == '.' || visit(context, (pid_t)strtol(entry->d_name, NULL, 10));
    closedir(folder);
    return going;
}
