/* Reads the files of /proc that describe a process and its threads. */
#include "target/internal.h"
#include "target/regions.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

struct proc_path proc_path(pid_t thread, const char *name_format, ...)
{
    struct proc_path path;
    size_t length = (size_t)snprintf(path.text, sizeof path.text, "/proc/%d/", thread);
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(path.text + length, sizeof path.text - length, name_format, arguments);
    va_end(arguments);
    return path;
}

int process_open_file(pid_t thread, const char *name)
{
    return open(proc_path(thread, "%s", name).text, O_RDONLY | O_CLOEXEC);
}

int process_open_mapping(pid_t thread, const struct region *region)
{
    return file_open(
        NULL, proc_path(thread, "map_files/%" PRIx64 "-%" PRIx64, region->start, region->end).text);
}

bool process_read_file(pid_t thread, const char *name, struct text *out)
{
    text_truncate(out, 0);
    return file_read(proc_path(thread, "%s", name).text, out);
}

const char *status_field(const struct text *status, const char *key)
{
    char pattern[32];
    int length = snprintf(pattern, sizeof pattern, "\n%s:", key);
    const char *found = strstr(text_string(status), pattern);
    return found ? found + length + strspn(found + length, " \t") : "";
}

uint64_t status_number(const struct text *status, const char *key, int base)
{
    return strtoull(status_field(status, key), NULL, base);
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
    DIR *folder = opendir(proc_path(pid, "task").text);
    if (!folder)
        return fail(ERROR_NOT_FOUND, "cannot list the threads of process %d: %s", pid,
                    strerror(errno));
    bool going = true;
    for (const struct dirent *entry = NULL; going && (entry = readdir(folder));)
        going = entry->d_name[0] == '.' || visit(context, (pid_t)strtol(entry->d_name, NULL, 10));
    closedir(folder);
    return going;
}
