/* Finds the GDB plugin and builds the command line with which `obhead gdb` starts GDB. */
#include "cli/gdb.h"

#include "base/basics.h"
#include "command/words.h"
#include "target/modules/module.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Paths relative to this program's folder, for an installation and for the build tree. */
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

/* Returns NULL unless `word` is a core. GDB needs the core's executable to read symbols. */
static char *executable_of_core(const char *word)
{
    struct target *core = *word == '-' ? NULL : target_open_core(word, &(struct target_options){0});
    struct module *executable = core ? target_module(core, 0) : NULL;
    char *path = executable ? strdup(module_path(executable)) : NULL;
    target_destroy(core);
    return path;
}

const char *gdb_start(char *const *arguments, size_t count)
{
    char loader[PATH_MAX];
    if (!find_loader(loader))
        return "obhead-gdb.py is not in " PLUGIN_FOLDER " from this program's folder; install "
               "obhead again";

    CLEANUP(free_pointer) char *executable = count ? executable_of_core(arguments[0]) : NULL;
    char *start[6] = {"gdb", "-ix", loader};
    size_t used = 3;
    if (executable) {
        start[used++] = "-se";
        start[used++] = executable;
        start[used++] = "-c";
    } else if (count && word_is_number(arguments[0]) && access(arguments[0], F_OK) != 0) {
        start[used++] = "-p";
    }
    CLEANUP(free_pointer) char **words = calloc(used + count + 1, sizeof *words);
    if (!words)
        return "out of memory";
    memcpy(words, start, used * sizeof *words);
    memcpy(words + used, arguments, count * sizeof *words);
    execvp(words[0], words);
    return errno == ENOENT ? "there is no gdb on PATH; install GDB 13 or later"
                           : "the gdb on PATH cannot be run; check its permissions";
}
