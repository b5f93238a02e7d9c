/* How the self-contained copy loads libraries late. The linker's --wrap sends the calls here. */
#include "target/shared_library.h"

#include <dlfcn.h>
#include <string.h>

__typeof__(shared_library_load) load __asm__("__real_shared_library_load");
__typeof__(shared_library_load) load_or_explain __asm__("__wrap_shared_library_load");
__typeof__(dlmopen) open_apart __asm__("__real_dlmopen");
__typeof__(dlmopen) open_own_apart __asm__("__wrap_dlmopen");

/* Not from the folder that the build found it in. */
void *open_own_apart(Lmid_t space, const char *file, int mode)
{
    return open_apart(space, basename(file), mode);
}

/* Installing what is missing would be no remedy. */
bool load_or_explain(const char *file, const char *package, const char *const *names, size_t count,
                     void *table)
{
    return load(file, package, names, count, table) ||
           fail(ERROR_UNSUPPORTED,
                "the self-contained copy of obhead leaves out %s; use an installed obhead", file);
}
