#include "target/named_file.h"

#include "target/files.h"
#include "target/internal.h"

#include <limits.h>
#include <stdio.h>

int target_open_file(const struct target *target, const char *path)
{
    const char *root = target->options.sysroot ? target->options.sysroot : target->root;
    if (path[0] == '/' || !target->live_thread)
        return file_open(root, path);

    char link[64];
    char folder[PATH_MAX];
    SCOPED_TEXT(whole);
    (void)snprintf(link, sizeof link, "/proc/%d/cwd", target->live_thread);
    ssize_t length = readlink(link, folder, sizeof folder);
    if (length < 0)
        return -1;
    text_printf(&whole, "%.*s/%s", (int)length, folder, path);
    return file_open(root, text_string(&whole));
}
