/* Replaces the loading of shared libraries in the self-contained program by linked-in tables. */
#include "cli/gdb.h"
#include "cli/packaging/static/stand_in.h"
#include "target/shared_library.h"

#include <dlfcn.h>
#include <string.h>

STAND_IN(shared_library_load);
STAND_IN(dlopen);
STAND_IN(dlmopen);
STAND_IN(gdb_start);

#define LINKED_FUNCTIONS(each) \
    LIBARCHIVE_FUNCTIONS(each) \
    LIBDW_FUNCTIONS(each) LIBDWFL_FUNCTIONS(each) LIBSQLITE_FUNCTIONS(each)

/* libdwarf has some of libdw's names, so static.sh gives its own a prefix. */
#define DECLARE(name) void linked_##name(void) __asm__(#name);
#define DECLARE_RENAMED(name) DECLARE(renamed_##name)
LINKED_FUNCTIONS(DECLARE)
LIBDWARF_FUNCTIONS(DECLARE_RENAMED)

struct function {
    const char *name;
    void *address;
};

#define ENTRY(name) {#name, linked_##name},
#define RENAMED_ENTRY(name) {#name, linked_renamed_##name},
static const struct function shared_functions[] = {LINKED_FUNCTIONS(ENTRY){0}};
static const struct function libdwarf_functions[] = {LIBDWARF_FUNCTIONS(RENAMED_ENTRY){0}};

/* Only the replaced loader calls this, but glibc's version would make the linker warn. */
void *stand_in_dlmopen(Lmid_t space, const char *file, int mode)
{
    (void)space, (void)file, (void)mode;
    return NULL;
}

/* libdw asks for libdebuginfod. A container's libraries may be for another C library. */
void *stand_in_dlopen(const char *file, int mode)
{
    (void)file, (void)mode;
    return NULL;
}

bool stand_in_shared_library_load(const char *file, const char *package, bool is_isolated,
                                  const char *const *names, size_t count, void *table)
{
    (void)package;
    for (size_t index = 0; index < count; index++) {
        const struct function *function = is_isolated ? libdwarf_functions : shared_functions;
        while (function->name && strcmp(function->name, names[index]) != 0)
            function++;
        if (!function->name)
            return fail(ERROR_UNSUPPORTED,
                        "the self-contained obhead leaves out %s; use an installed one", file);
        memcpy((char *)table + index * sizeof(void *), &function->address, sizeof(void *));
    }
    return true;
}

const char *stand_in_gdb_start(char *const *arguments, size_t count)
{
    (void)arguments, (void)count;
    return "the self-contained obhead has no GDB plugin; use an installed one";
}
