/*
 * The `obhead` of the self-contained copy. It is static and needs no shell, so it runs anywhere; it
 * becomes the real program, under the loader and the libraries in the folder beside it.
 */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    NO_ANSWER = 2
};

static int refuse(const char *cause, const char *remedy)
{
    (void)fprintf(stderr, "obhead: %s; %s\n", cause, remedy);
    return NO_ANSWER;
}

/* By the name that it was started under, so that a missing /proc is for the program to report. */
static const char *own_folder(void)
{
    static char path[PATH_MAX];
    const char *name = (const char *)getauxval(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
    return realpath(name, path) ? dirname(path) : ".";
}

int main(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "gdb"))
        return refuse("the self-contained copy has no GDB plugin", "use an installed obhead");

    const char *folder = own_folder();
    char libraries[PATH_MAX + sizeof "/lib"];
    char loader[sizeof libraries + sizeof "/ld.so"];
    char program[sizeof libraries + sizeof "/obhead"];
    (void)snprintf(libraries, sizeof libraries, "%s/lib", folder);
    (void)snprintf(loader, sizeof loader, "%s/ld.so", libraries);
    (void)snprintf(program, sizeof program, "%s/obhead", libraries);
    if (strpbrk(libraries, ":;"))
        return refuse("no library can be loaded from a path with : or ; in it", "move the folder");

    char *start[] = {loader, "--inhibit-cache", "--library-path", libraries, program};
    char **words = calloc(1, sizeof start + (size_t)argc * sizeof *argv);
    /* What the container preloads was built for its own libc. */
    if (words && !unsetenv("LD_PRELOAD") && !setenv("LOCPATH", libraries, 1) &&
        !setenv("GCONV_PATH", libraries, 1)) {
        memcpy((char *)words + sizeof start, argv + 1, (size_t)argc * sizeof *argv);
        execv(loader, memcpy(words, start, sizeof start));
    }
    const char *cause =
        errno == ENOENT ? "there is no lib/ld.so beside this program" : strerror(errno);
    free(words);
    return refuse(cause, "copy the whole folder, with its permissions");
}
