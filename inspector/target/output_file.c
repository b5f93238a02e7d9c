/* Writes an output file without a name, and links it into place when it is complete. */
#include "target/output_file.h"

#include "target/files.h"
#include "target/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

bool output_file_failed(const struct output_file *file, int error_number)
{
    bool is_full = error_number == ENOSPC || error_number == EDQUOT;
    return fail(ERROR_SYSTEM, "cannot write %s: %s; %s", file->path, strerror(error_number),
                is_full                 ? "free some space, or write to another disk"
                : error_number == EFBIG ? "raise `ulimit -f`, or write to another disk"
                                        : "name a file in a folder that you can write to");
}

bool output_file_create(struct output_file *file, const char *path, uint64_t size)
{
    *file = (struct output_file){.path = path, .descriptor = -1};
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(ERROR_USAGE, "%s is not a regular file; name a new file", path);
    if (!file_may_reach(size))
        return output_file_failed(file, EFBIG);

    SCOPED_TEXT(folder);
    text_printf(&folder, "%.*s.", path_folder_length(path), path);
    file->descriptor = scratch_create_in(text_string(&folder), &file->hidden_name);
    if (file->descriptor < 0) {
        text_truncate(&file->hidden_name, 0);
        return output_file_failed(file, errno);
    }
    /* Filling the disk, even for a moment, could harm the process that is being saved. */
    struct statfs disk;
    return fstatfs(file->descriptor, &disk) != 0 || !disk.f_blocks ||
           disk.f_bavail * (uint64_t)disk.f_bsize >= size || output_file_failed(file, ENOSPC);
}

/* linkat() replaces nothing, so an existing file is reached through a hidden name. */
static bool give_name(struct output_file *file)
{
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file->descriptor);
    if (linkat(AT_FDCWD, link, AT_FDCWD, file->path, AT_SYMLINK_FOLLOW) == 0)
        return true;
    if (errno != EEXIST)
        return false;
    text_printf(&file->hidden_name, "%.*s.obhead-%d", path_folder_length(file->path), file->path,
                gettid());
    if (linkat(AT_FDCWD, link, AT_FDCWD, text_string(&file->hidden_name), AT_SYMLINK_FOLLOW) == 0)
        return true;
    text_truncate(&file->hidden_name, 0);
    return false;
}

bool output_file_publish(struct output_file *file)
{
    if (!error_check_memory())
        return false;
    /* Some file systems learn only now that they are full. */
    if (fdatasync(file->descriptor) != 0 || (!file->hidden_name.length && !give_name(file)) ||
        (file->hidden_name.length && rename(file->hidden_name.bytes, file->path) != 0))
        return output_file_failed(file, errno);
    text_truncate(&file->hidden_name, 0);
    return true;
}

void output_file_close(struct output_file *file)
{
    if (file->hidden_name.length)
        unlink(file->hidden_name.bytes);
    text_free(&file->hidden_name);
    close_descriptor(&file->descriptor);
}
