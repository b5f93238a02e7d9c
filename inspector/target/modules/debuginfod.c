/* Downloads a debug file with libdebuginfod, and reports the progress. */
#include "target/modules/debuginfod.h"

#include "target/shared_library.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <string.h>

SHARED_LIBRARY(library, "libdebuginfod.so.1", "libdebuginfod", LIBDEBUGINFOD_FUNCTIONS)

struct download {
    const struct progress *progress;
    bool cancelled;
};

static int report(debuginfod_client *client, long done, long total)
{
    struct download *download = library.debuginfod_get_user_data(client);
    if (!progress_report(download->progress, "downloading debug info", done > 0 ? done : 0,
                         total > 0 ? total : 0))
        download->cancelled = true;
    return download->cancelled;
}

bool debuginfod_is_wanted(void)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    return urls && urls[strspn(urls, " ")];
}

struct binary *debuginfod_fetch(const char *build_id, const struct binary_place *place)
{
    if (!library_load())
        return NULL;
    debuginfod_client *client = library.debuginfod_begin();
    if (!client) {
        (void)fail_no_memory();
        return NULL;
    }
    struct download download = {place->progress, false};
    library.debuginfod_set_user_data(client, &download);
    library.debuginfod_set_progressfn(client, report);
    CLEANUP(free_pointer) char *path = NULL;
    int descriptor =
        library.debuginfod_find_debuginfo(client, (const unsigned char *)build_id, 0, &path);
    library.debuginfod_end(client);

    if (descriptor >= 0)
        return binary_from_descriptor(
            descriptor, path, &(struct binary_place){NULL, place->system_root, place->progress});
    if (download.cancelled)
        error_set(ERROR_CANCELLED, 0, "interrupted");
    else
        error_set(ERROR_NOT_FOUND, 0, "%s",
                  descriptor == -ENOENT ? "no server has it" : strerror(-descriptor));
    return NULL;
}
