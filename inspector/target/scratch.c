/* Chooses a folder with enough disk space, and creates unnamed temporary files. */
#include "target/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

int scratch_create_in(const char *folder, struct text *name)
{
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor >= 0 || errno != EOPNOTSUPP)
        return descriptor;
    text_printf(name, "%s/.obhead-XXXXXX", folder);
    return text_check(name) ? mkostemp(name->bytes, O_CLOEXEC) : -1;
}

static int create_in(const char *folder)
{
    SCOPED_TEXT(name);
    int descriptor = scratch_create_in(folder, &name);
    if (descriptor >= 0 && name.length)
        unlink(name.bytes);
    return descriptor;
}

static bool is_disk_with_room(const char *folder, uint64_t size)
{
    struct statfs status;
    return folder && statfs(folder, &status) == 0 && status.f_type != TMPFS_MAGIC &&
           status.f_type != RAMFS_MAGIC && status.f_bavail * (uint64_t)status.f_bsize > size;
}

int scratch_create(uint64_t size)
{
    const char *chosen = getenv("OBHEAD_TMPDIR");
    if (chosen && *chosen) {
        int descriptor = create_in(chosen);
        if (descriptor < 0)
            error_set(
                ERROR_SYSTEM, 0,
                "cannot make a scratch file in %s: %s; set OBHEAD_TMPDIR to a writable folder",
                chosen, strerror(errno));
        return descriptor;
    }
    const char *folders[] = {getenv("TMPDIR"), "/var/tmp", "/tmp", getenv("HOME"), "."};
    for (size_t index = 0; index < COUNT_OF(folders); index++) {
        int descriptor = is_disk_with_room(folders[index], size) ? create_in(folders[index]) : -1;
        if (descriptor >= 0)
            return descriptor;
    }
    error_set(ERROR_SYSTEM, 0,
              "no disk has room for a scratch file of %" PRIu64 " MB (tried $TMPDIR, /var/tmp, "
              "/tmp, $HOME and this folder); set OBHEAD_TMPDIR to a folder with more room",
              (size >> 20) + 1);
    return -1;
}

bool scratch_write_failed(int error_number)
{
    return fail(ERROR_SYSTEM, "cannot write a scratch file: %s; %s", strerror(error_number),
                error_number == EFBIG ? "raise `ulimit -f`"
                                      : "set OBHEAD_TMPDIR to a folder with more room");
}
