/* Decompresses a core into a scratch file with libarchive. */
#include "target/core/decompress.h"

#include "target/scratch.h"
#include "target/shared_library.h"

#include <archive.h>
#include <elf.h>
#include <errno.h>
#include <libdeflate.h>
#include <string.h>

SHARED_LIBRARY(library, "libarchive.so.13", "libarchive, or decompress the core",
               LIBARCHIVE_FUNCTIONS)

#define GZIP_MAGIC "\x1f\x8b\x08"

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
    {GZIP_MAGIC, ARCHIVE_FILTER_GZIP},
};

bool is_compressed(const struct mapped_file *file)
{
    for (size_t index = 0; index < COUNT_OF(formats); index++)
        if (file_starts_with(file, formats[index].magic))
            return true;
    return false;
}

struct unpacking {
    struct archive *archive;
    const struct mapped_file *packed;
    const char *name;
    const struct progress *progress;
    int output;
    bool reached_end;
};

static bool refuse_damaged(const struct unpacking *job, const char *reason)
{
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
           refuse_damaged(job, library.archive_error_string(job->archive));
}

/* Only libarchive's message tells a truncated stream from a damaged one. The last is xz's. */
static bool means_cut_short(const char *reason)
{
    return !reason || strcasestr(reason, "truncated") || strstr(reason, "No progress is possible");
}

static bool unpack(struct unpacking *job)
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
        /* The first block is enough to report that the file is not a core. */
        bool is_other = end == 0 && size >= SELFMAG && memcmp(block, ELFMAG, SELFMAG) != 0;
        end += size;
        if (is_other)
            break;
        if (!progress_report(job->progress, "decompressing the core",
                             (uint64_t)library.archive_filter_bytes(job->archive, -1),
                             job->packed->size))
            return false;
    }
    job->reached_end = status == ARCHIVE_EOF;
    const char *reason = library.archive_error_string(job->archive);
    if (status < ARCHIVE_OK && (!end || !means_cut_short(reason)))
        return refuse_damaged(job, reason);
    return file_resize(job->output, end) || scratch_write_failed(errno);
}

/* libarchive checks every format's checksum but gzip's, which covers the file's last member. */
static bool check_gzip(const struct unpacking *job, const struct mapped_file *core)
{
    struct {
        uint32_t checksum;
        uint32_t size;
    } trailer;
    if (!job->reached_end || !file_starts_with(job->packed, GZIP_MAGIC))
        return true;
    memcpy(&trailer, job->packed->bytes + job->packed->size - sizeof trailer, sizeof trailer);
    uint64_t size = trailer.size == (uint32_t)core->size ? core->size : trailer.size;
    return (size <= core->size &&
            libdeflate_crc32(0, core->bytes + (core->size - size), size) == trailer.checksum) ||
           refuse_damaged(job, "its checksum is wrong");
}

bool decompress_core(int *descriptor, const char *name, const struct progress *progress,
                     struct mapped_file *file)
{
    CLEANUP(file_unmap) struct mapped_file packed = *file;
    *file = (struct mapped_file){0};
    if (!library_load())
        return fail(ERROR_UNSUPPORTED, "%s is compressed: %s", name, error_last()->message);
    CLEANUP(close_descriptor) int input = *descriptor;
    int output = *descriptor = scratch_create(packed.size);
    if (output < 0)
        return false;
    struct unpacking job = {library.archive_read_new(), &packed, name, progress, .output = output};
    if (!job.archive)
        return fail_no_memory();
    bool unpacked = open_stream(&job, input) && unpack(&job) &&
                    (file_map(output, file) || fail_no_memory()) && check_gzip(&job, file);
    library.archive_read_free(job.archive);
    return unpacked;
}
