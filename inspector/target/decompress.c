#include "target/decompress.h"

#include "target/scratch.h"
#include "target/shared_library.h"

#include <archive.h>
#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define FUNCTIONS(each)                                                                  \
    each(archive_read_new) each(archive_read_free) each(archive_read_support_format_raw) \
        each(archive_read_support_filter_by_code) each(archive_read_open_fd)             \
            each(archive_read_next_header) each(archive_read_data_block)                 \
                each(archive_filter_bytes) each(archive_error_string)
SHARED_LIBRARY(library, "libarchive.so.13", "libarchive, or decompress the core", FUNCTIONS)

enum {
    READ_SIZE = 128 << 10
};

static const struct {
    const char *magic;
    int filter;
} formats[] = {
    {"\x28\xb5\x2f\xfd", ARCHIVE_FILTER_ZSTD},
    {"\x50\x2a\x4d\x18", ARCHIVE_FILTER_ZSTD}, /* pzstd starts with a frame to be skipped */
    {"\x04\x22\x4d\x18", ARCHIVE_FILTER_LZ4},
    {"\xfd\x37\x7a\x58", ARCHIVE_FILTER_XZ},
    {"\x1f\x8b\x08", ARCHIVE_FILTER_GZIP},
};

bool is_compressed(const struct mapped_file *file)
{
    for (size_t index = 0; index < COUNT_OF(formats); index++) {
        size_t size = strlen(formats[index].magic);
        if (file_range(file, 0, size) && memcmp(file->bytes, formats[index].magic, size) == 0)
            return true;
    }
    return false;
}

struct unpacking {
    struct archive *archive;
    const char *name;
    const struct progress *progress;
    uint64_t packed_size;
    int output;
};

static bool refuse_damaged(const struct unpacking *job)
{
    const char *reason = library.archive_error_string(job->archive);
    return fail(ERROR_CORRUPT, "cannot decompress %s: %s; get a complete copy", job->name,
                reason ? reason : "it is truncated or damaged");
}

static bool open_stream(const struct unpacking *job, int descriptor)
{
    for (size_t index = 0; index < COUNT_OF(formats); index++)
        library.archive_read_support_filter_by_code(job->archive, formats[index].filter);
    library.archive_read_support_format_raw(job->archive);
    struct archive_entry *entry = NULL;
    return (library.archive_read_open_fd(job->archive, descriptor, READ_SIZE) == ARCHIVE_OK &&
            library.archive_read_next_header(job->archive, &entry) == ARCHIVE_OK) ||
           refuse_damaged(job);
}

/* An error before the end of the input is damage, after which earlier bytes are in doubt too. */
static bool unpack(const struct unpacking *job)
{
    uint64_t end = 0;
    const void *block = NULL;
    size_t size = 0;
    la_int64_t offset = 0;
    int status = ARCHIVE_OK;
    while ((status = library.archive_read_data_block(job->archive, &block, &size, &offset)) ==
           ARCHIVE_OK) {
        if (!bytes_are_zero(block, size) && !file_write_at(job->output, block, size, end))
            return scratch_write_failed(errno);
        /* The start is enough to say what it is instead of a core. */
        bool is_other = end == 0 && size >= SELFMAG && memcmp(block, ELFMAG, SELFMAG) != 0;
        end += size;
        if (is_other)
            break;
        if (!progress_report(job->progress, "decompressing the core",
                             (uint64_t)library.archive_filter_bytes(job->archive, -1),
                             job->packed_size))
            return false;
    }
    const char *reason = status < ARCHIVE_OK ? library.archive_error_string(job->archive) : NULL;
    if (status < ARCHIVE_OK && (!end || (reason && !strcasestr(reason, "truncated") &&
                                         !strstr(reason, "No progress is possible"))))
        return refuse_damaged(job);
    return ftruncate(job->output, (off_t)end) == 0 || scratch_write_failed(errno);
}

bool decompress_core(int descriptor, const char *name, const struct progress *progress,
                     struct mapped_file *core)
{
    struct stat status;
    uint64_t packed_size = fstat(descriptor, &status) == 0 ? (uint64_t)status.st_size : 0;
    if (!library_load())
        return fail(ERROR_UNSUPPORTED, "%s is compressed: %s", name, error_last()->message);
    CLEANUP(close_descriptor) int output = scratch_create(packed_size);
    if (output < 0)
        return false;
    struct unpacking job = {library.archive_read_new(), name, progress, packed_size, output};
    if (!job.archive)
        return fail_no_memory();
    bool unpacked = open_stream(&job, descriptor) && unpack(&job) &&
                    (file_map(output, core) || fail_no_memory());
    library.archive_read_free(job.archive);
    return unpacked;
}
