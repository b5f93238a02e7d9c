/* Loads and stores catalogs as files in the user's cache folder. */
#include "layout/cache.h"

#include "layout/catalog.h"
#include "layout/packed.h"
#include "target/files.h"
#include "target/output_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum {
    /* Increment this when the packed form changes, or what is read from DWARF. */
    CACHE_FORMAT = 2,
    MAX_ENTRY_SIZE = 64 << 20,
    SAMPLE_SIZE = 4096,
    SECONDS_KEPT = 30 * 24 * 60 * 60,
};

/*
 * A cache file holds a checksum, the whole key, the origin and the packed catalog. The key is
 * compared in full, so a collision of file names is harmless.
 */
struct cache_slot {
    struct text key;
    struct text folder;
    struct text path;
    bool may_store;
};

static void slot_free(struct cache_slot *slot)
{
    text_free(&slot->key);
    text_free(&slot->folder);
    text_free(&slot->path);
}

/* A file that changed in the current tick of the clock could change again with the same time. */
static bool is_timestamp_reliable(const struct stat *status)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double tick = status->st_ctim.tv_nsec ? 0.02 : 2;
    return difftime(now.tv_sec, status->st_ctim.tv_sec) +
               (double)(now.tv_nsec - status->st_ctim.tv_nsec) / 1e9 >
           tick;
}

static uint32_t sample_checksum(int descriptor, off_t offset)
{
    char sample[SAMPLE_SIZE];
    ssize_t size = pread(descriptor, sample, sizeof sample, offset);
    return libdeflate_crc32(0, sample, size > 0 ? (size_t)size : 0);
}

/*
 * Adds a file's identity to the key. Many interpreters have no build id, but every write updates
 * the change time, which no program can set back. For images with fixed times, the checksums cover
 * the ELF headers at both ends of the file, which give the size of every section.
 */
static bool identify_file(struct cache_slot *slot, struct binary *binary)
{
    int descriptor = binary_descriptor(binary);
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    const char *build_id = binary_build_id(binary);
    text_printf(&slot->key, "%s\n%s %ju %ju %jd %jd.%ld %jd.%ld %x %x\n", binary_path(binary),
                build_id ? build_id : "-", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
                (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec,
                sample_checksum(descriptor, 0),
                sample_checksum(descriptor, status.st_size - SAMPLE_SIZE));
    slot->may_store &= is_timestamp_reliable(&status);
    return true;
}

static void identify_selection(struct text *key, const struct selection *selection)
{
    text_printf(key, "obhead %s %d %d\n", OBHEAD_VERSION, CACHE_FORMAT, selection->kind);
    for (size_t index = 0; index < selection->count; index++) {
        text_append(key, selection->spellings[index]);
        text_append_char(key, '\n');
    }
    text_append(key, selection->paths ? selection->paths : "(all)");
    text_append_char(key, '\0');
}

static bool find_folder(struct text *folder)
{
    const char *cache = secure_getenv("XDG_CACHE_HOME");
    const char *home = secure_getenv("HOME");
    if (cache && cache[0] == '/')
        text_printf(folder, "%s/obhead", cache);
    else if (home && home[0] == '/')
        text_printf(folder, "%s/.cache/obhead", home);
    return folder->length && text_check(folder);
}

static bool find_slot(struct cache_slot *slot, struct binary *binary,
                      struct binary *named_debug_file, const struct selection *selection)
{
    slot->may_store = true;
    if (!find_folder(&slot->folder) || !identify_file(slot, binary) ||
        (named_debug_file && !identify_file(slot, named_debug_file)))
        return false;
    identify_selection(&slot->key, selection);
    if (!text_check(&slot->key))
        return false;
    text_printf(&slot->path, "%s/%08x.layout", slot->folder.bytes,
                libdeflate_crc32(0, slot->key.bytes, slot->key.length));
    return text_check(&slot->path);
}

static struct catalog *with_origin(struct catalog *catalog, const char *path, const char **origin)
{
    if (catalog && (*origin = arena_copy(catalog_arena(catalog), path, strlen(path))))
        return catalog;
    catalog_destroy(catalog);
    return NULL;
}

static struct catalog *load(const struct cache_slot *slot, const char **origin)
{
    CLEANUP(close_descriptor)
    int descriptor = open(slot->path.bytes, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    uint32_t checksum = 0;
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0 || status.st_uid != geteuid() ||
        status.st_size > MAX_ENTRY_SIZE ||
        (size_t)status.st_size <= sizeof checksum + slot->key.length)
        return NULL;

    size_t size = (size_t)status.st_size - sizeof checksum;
    CLEANUP(free_pointer) char *bytes = malloc(size);
    if (!bytes || read(descriptor, &checksum, sizeof checksum) != sizeof checksum ||
        read(descriptor, bytes, size) != (ssize_t)size ||
        libdeflate_crc32(0, bytes, size) != checksum ||
        memcmp(bytes, slot->key.bytes, slot->key.length) != 0)
        return NULL;
    const char *path = bytes + slot->key.length;
    const char *path_end = memchr(path, '\0', size - slot->key.length);
    if (!path_end)
        return NULL;
    return with_origin(catalog_unpack(path_end + 1, (size_t)(bytes + size - path_end - 1)), path,
                       origin);
}

/* Creates folders only inside the user's own, because under sudo HOME may be another user's. */
static void make_folder(char *path)
{
    char *slash = strrchr(path, '/');
    if (access(path, F_OK) == 0 || !slash || slash == path)
        return;
    *slash = '\0';
    make_folder(path);
    struct stat parent;
    bool is_ours =
        stat(path, &parent) == 0 && (parent.st_uid == geteuid() || parent.st_mode & S_ISVTX);
    *slash = '/';
    if (is_ours)
        mkdir(path, S_IRWXU);
}

/* Each rebuild of a binary leaves an entry behind. */
static void remove_old_entries(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    time_t oldest = time(NULL) - SECONDS_KEPT;
    for (const struct dirent *file; (file = readdir(folder));) {
        struct stat status;
        if (strstr(file->d_name, ".layout") &&
            fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            status.st_mtime < oldest)
            unlinkat(dirfd(folder), file->d_name, 0);
    }
    closedir(folder);
}

static void store(struct cache_slot *slot, const struct catalog *catalog, const char *origin)
{
    SCOPED_TEXT(bytes);
    SCOPED_TEXT(temporary);
    text_append_bytes(&bytes, slot->key.bytes, slot->key.length);
    text_append_bytes(&bytes, origin, strlen(origin) + 1);
    text_printf(&temporary, "%s.XXXXXX", slot->path.bytes);
    if (!catalog_pack(catalog, &bytes) || !text_check(&temporary) ||
        !file_may_reach(sizeof(uint32_t) + bytes.length))
        return;

    make_folder(slot->folder.bytes);
    remove_old_entries(slot->folder.bytes);
    CLEANUP(close_descriptor) int descriptor = mkostemp(temporary.bytes, O_CLOEXEC);
    uint32_t checksum = libdeflate_crc32(0, bytes.bytes, bytes.length);
    if (descriptor >= 0 && (write(descriptor, &checksum, sizeof checksum) != sizeof checksum ||
                            write(descriptor, bytes.bytes, bytes.length) != (ssize_t)bytes.length ||
                            rename(temporary.bytes, slot->path.bytes) != 0))
        unlink(temporary.bytes);
}

struct catalog *cached_catalog_read(struct binary *binary, const char *debug_file,
                                    const struct selection *selection, const char **origin)
{
    struct binary *source = NULL;
    if (debug_file &&
        (!binary_use_debug_file(binary, debug_file) || !(source = binary_debug_file(binary))))
        return NULL;

    CLEANUP(slot_free) struct cache_slot slot = {0};
    bool has_slot = find_slot(&slot, binary, source, selection);
    struct catalog *catalog = has_slot ? load(&slot, origin) : NULL;
    if (catalog || !(source = binary_debug_file(binary)))
        return catalog;

    catalog = with_origin(dwarf_catalog_read(source, selection), binary_path(source), origin);
    if (catalog && has_slot && slot.may_store && error_check_memory())
        store(&slot, catalog, *origin);
    return catalog;
}
