/* Loads a shared library, and fills a table with its functions. */
#include "target/shared_library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

static bool fill(void *library, const char *const *names, size_t count, char *table)
{
    for (size_t index = 0; index < count; index++) {
        void *function = dlsym(library, names[index]);
        if (!function)
            return false;
        memcpy(table + index * sizeof function, &function, sizeof function);
    }
    return true;
}

bool shared_library_load(const char *file, const char *package, bool is_isolated,
                         const char *const *names, size_t count, void *table)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    void *last = NULL;
    memcpy(&last, (char *)table + (count - 1) * sizeof last, sizeof last);
    void *library = NULL;
    if (!last)
        library = is_isolated ? dlmopen(LM_ID_NEWLM, file, RTLD_LAZY) : dlopen(file, RTLD_LAZY);
    bool loaded = last || (library && fill(library, names, count, table)) ||
                  fail(ERROR_UNSUPPORTED, "%s; install %s", dlerror(), package);
    pthread_mutex_unlock(&lock);
    return loaded;
}

bool shared_library_check_room(void)
{
    enum {
        SPARE_BYTES = 64 << 20
    };
    void *room =
        mmap(NULL, SPARE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return room == MAP_FAILED ? fail_no_memory() : munmap(room, SPARE_BYTES) == 0;
}
