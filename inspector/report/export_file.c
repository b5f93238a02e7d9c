#include "report/export_file.h"

#include "target/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>

bool export_file_create(struct export_file *file, const char *path)
{
    return output_file_create(&file->output, path, 0);
}

void export_file_close(struct export_file *file)
{
    if (file->output.path)
        output_file_close(&file->output);
    text_free(&file->pending);
}

static bool check_growth(const struct export_file *file, uint64_t bytes)
{
    return file_may_reach(file->size + bytes) || output_file_failed(&file->output, EFBIG);
}

bool export_file_flush(struct export_file *file)
{
    struct text *pending = &file->pending;
    if (!text_check(pending) || !check_growth(file, pending->length))
        return false;
    for (size_t done = 0; done < pending->length;) {
        ssize_t written = TEMP_FAILURE_RETRY(
            write(file->output.descriptor, pending->bytes + done, pending->length - done));
        if (written < 0)
            return output_file_failed(&file->output, errno);
        done += (size_t)written;
    }
    /* Start the writeback now, because publishing waits for it. */
    sync_file_range(file->output.descriptor, (off_t)file->size, (off_t)pending->length,
                    SYNC_FILE_RANGE_WRITE);
    file->size += pending->length;
    text_truncate(pending, 0);
    return true;
}

bool export_file_append(struct export_file *file, struct export_file *other)
{
    if (!export_file_flush(file) || !export_file_flush(other) || !check_growth(file, other->size))
        return false;
    for (off_t done = 0; (uint64_t)done < other->size;) {
        ssize_t sent = TEMP_FAILURE_RETRY(sendfile(
            file->output.descriptor, other->output.descriptor, &done, other->size - (size_t)done));
        if (sent <= 0)
            return output_file_failed(&file->output, sent ? errno : EIO);
    }
    file->size += other->size;
    return true;
}

bool export_file_publish(struct export_file *file)
{
    return export_file_flush(file) && output_file_publish(&file->output);
}
