/* Opens, reads and maps files, and resolves paths inside another root folder. */
#include "target/files.h"

#include "base/error.h"
#include "target/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>

enum {
    MAX_LINKS = 40, /* as in the kernel */
    MAX_DEPTH = 128,
    LARGE_FILE = 128 << 20,
};

static int refuse(int error_number)
{
    errno = error_number;
    return -1;
}

/* The state of resolving a path: a handle for each folder from the root down. ".." drops one. */
struct walk {
    int handles[MAX_DEPTH];
    size_t depth;
    unsigned links;
    char path[PATH_MAX];
    char *rest;
    const char *name; /* by which the last handle was opened */
};

static void walk_back_to(struct walk *walk, size_t depth)
{
    while (walk->depth > depth)
        close(walk->handles[--walk->depth]);
}

static void walk_close(struct walk *walk)
{
    walk_back_to(walk, 0);
}

/* Puts a link's text, or the first path, before what is left to walk. */
static int walk_insert(struct walk *walk, const char *path)
{
    char joined[sizeof walk->path];
    int length = snprintf(joined, sizeof joined, "%s/%s", path, walk->rest ? walk->rest : "");
    if (length < 0 || (size_t)length >= sizeof joined)
        return refuse(ENAMETOOLONG);
    if (walk->links++ > MAX_LINKS)
        return refuse(ELOOP);
    walk->rest = memcpy(walk->path, joined, (size_t)length + 1);
    if (path[0] == '/')
        walk_back_to(walk, 1);
    return 0;
}

static int walk_step(struct walk *walk, const char *name)
{
    if (strcmp(name, "..") == 0)
        walk_back_to(walk, max_u64(walk->depth - 1, 1));
    if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return 0;

    int folder = walk->handles[walk->depth - 1];
    char link[PATH_MAX];
    ssize_t length = readlinkat(folder, name, link, sizeof link - 1);
    if (length >= 0) {
        link[length] = '\0';
        return walk_insert(walk, link);
    }
    if (walk->depth == MAX_DEPTH)
        return refuse(ENAMETOOLONG);
    int handle = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (handle >= 0)
        walk->handles[walk->depth++] = handle;
    walk->name = name;
    return handle;
}

/* Files in these file systems look regular, but opening or mapping them may have side effects. */
static bool is_made_by_kernel(int handle)
{
    struct statfs system;
    return fstatfs(handle, &system) == 0 &&
           (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
            system.f_type == DEBUGFS_MAGIC || system.f_type == TRACEFS_MAGIC);
}

/* `handle` is the O_PATH descriptor of `name` in `folder`. */
static int open_if_regular(int handle, int folder, const char *name)
{
    struct stat status;
    if (handle < 0 || fstat(handle, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode) || is_made_by_kernel(handle))
        return refuse(S_ISDIR(status.st_mode) ? EISDIR : ENODEV);

    /* Open through the handle, so that a running target cannot swap the file that was checked. */
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
    int descriptor = open(link, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 || errno != ENOENT)
        return descriptor;
    /* Without /proc there is only the name, but then no running target can be read either. */
    return openat(folder, name,
                  O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY |
                      (folder == AT_FDCWD ? 0 : O_NOFOLLOW));
}

/* openat2() would do this, but enterprise kernels and containers' system call filters lack it. */
static int open_in_root(const char *root, const char *path)
{
    int top = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (top < 0)
        return -1;
    CLEANUP(walk_close) struct walk walk = {.handles = {top}, .depth = 1};
    if (walk_insert(&walk, path) < 0)
        return -1;
    while (walk.rest)
        if (walk_step(&walk, strsep(&walk.rest, "/")) < 0)
            return -1;
    if (walk.depth == 1)
        return refuse(EISDIR);
    return open_if_regular(walk.handles[walk.depth - 1], walk.handles[walk.depth - 2], walk.name);
}

int file_open(const char *root, const char *path)
{
    if (root)
        return open_in_root(root, path);
    CLEANUP(close_descriptor) int handle = open(path, O_PATH | O_CLOEXEC);
    return open_if_regular(handle, AT_FDCWD, path);
}

const char *file_strerror(int error_number)
{
    return error_number == ENODEV ? "Not a regular file" : strerror(error_number);
}

bool file_read(const char *path, struct text *out)
{
    CLEANUP(close_descriptor) int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    char buffer[4096];
    ssize_t count = 0;
    while ((count = TEMP_FAILURE_RETRY(read(descriptor, buffer, sizeof buffer))) > 0)
        text_append_bytes(out, buffer, (size_t)count);
    if (out->failed)
        errno = ENOMEM;
    return count == 0 && !out->failed;
}

bool file_may_reach(uint64_t size)
{
    struct rlimit limit;
    errno = EFBIG;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

bool file_resize(int descriptor, uint64_t size)
{
    return file_may_reach(size) && ftruncate(descriptor, (off_t)size) == 0;
}

bool file_write_at(int descriptor, const void *bytes, size_t size, uint64_t offset)
{
    if (!file_may_reach(offset + size))
        return false;
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(
            pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done)));
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool bytes_are_zero(const uint8_t *bytes, size_t size)
{
    return !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

int path_folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

bool file_map(int descriptor, struct mapped_file *file)
{
    *file = (struct mapped_file){0};
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    if (status.st_size == 0)
        return true;
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    /* A caller may go on without the file, and its answer must not then count as complete. */
    if (bytes == MAP_FAILED)
        return errno == ENOMEM && fail_no_memory();
    *file = (struct mapped_file){bytes, (uint64_t)status.st_size};
    return true;
}

static void *drop_pages(void *context)
{
    const struct mapped_file *part = context;
    madvise((void *)part->bytes, part->size, MADV_DONTNEED);
    return NULL;
}

/* Unmapping a large core that was fully read takes a tenth as long as counting its objects. */
static void drop_pages_on_two_cores(const struct mapped_file *file)
{
    uint64_t half = align_up(file->size / 2, LARGE_FILE / 16);
    struct mapped_file parts[] = {{file->bytes, half}, {file->bytes + half, file->size - half}};
    pthread_t thread;
    if (!worker_start(&thread, drop_pages, &parts[1]))
        return;
    drop_pages(&parts[0]);
    pthread_join(thread, NULL);
}

void file_unmap(struct mapped_file *file)
{
    if (file->size >= LARGE_FILE)
        drop_pages_on_two_cores(file);
    if (file->bytes)
        munmap((void *)file->bytes, file->size);
    *file = (struct mapped_file){0};
}

bool file_starts_with(const struct mapped_file *file, const char *prefix)
{
    return file_range(file, 0, strlen(prefix)) && memcmp(file->bytes, prefix, strlen(prefix)) == 0;
}
