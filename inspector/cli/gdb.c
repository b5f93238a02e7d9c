#include "cli/gdb.h"

#include "base/basics.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* From this program's folder: under a prefix, and in the build tree. */
static const char *const loader_places[] = {
    PLUGIN_FOLDER "/obhead-gdb.py",
    "../../gdb-plugin/obhead-gdb.py",
};

static bool find_loader(char loader[PATH_MAX])
{
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return false;
    const char *folder = dirname(program);
    for (size_t i = 0; i < COUNT_OF(loader_places); i++) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/%s", folder, loader_places[i]) < PATH_MAX &&
            realpath(path, loader))
            return true;
    }
    return false;
}

const char *gdb_start(char *const *arguments, size_t count)
{
    char loader[PATH_MAX];
    if (!find_loader(loader))
        return "obhead-gdb.py is not in " PLUGIN_FOLDER " from this program's folder; install "
               "obhead again";

    char *start[] = {"gdb", "-ix", loader};
    CLEANUP(free_pointer) char **words = calloc(COUNT_OF(start) + count + 1, sizeof *words);
    if (!words)
        return "out of memory";
    memcpy(words, start, sizeof start);
    memcpy(words + COUNT_OF(start), arguments, count * sizeof *words);
    execvp(words[0], words);
    return errno == ENOENT ? "there is no gdb on PATH; install GDB 13 or later"
                           : "the gdb on PATH cannot be run; check its permissions";
}
