#include "target/process/copy.h"

#include "target/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

enum {
    BATCH_SIZE = 512 << 10, /* stays in a core's own cache between reading and writing */
    BATCH_PAGES = BATCH_SIZE / SMALLEST_PAGE,
    MAX_THREADS = 4, /* more only queue for the file's lock */
    LARGEST_COPIED_FILE = 64 << 20,
};

/* Larger ones are reservations, such as ASan's shadow, whose page map alone takes minutes. */
#define LARGEST_REGION (UINT64_C(1) << 40)

/* Bits of an entry in /proc/PID/pagemap. */
#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_SWAPPED (UINT64_C(1) << 62)
#define PAGE_GUARD (UINT64_C(1) << 58)

bool region_is_private_state(struct target *target, const struct region *region)
{
    /* Reading shared memory would allocate the pages of it that nobody has touched. */
    uint64_t size = region->end - region->start;
    if (!region->readable || region->shared || region->kind == REGION_KERNEL ||
        size >= LARGEST_REGION)
        return false;
    if (!region->path)
        return true;
    if (strncmp(region->path, "/dev/", strlen("/dev/")) == 0 ||
        strcmp(region->path, "/anon_hugepage") == 0)
        return strcmp(region->path, "/dev/zero") == 0 || region->deleted;
    struct module *module = target_module_at(target, region->start);
    if (!module)
        return region->writable && size <= LARGEST_COPIED_FILE;

    /* The loader makes the first part of a module's data read-only once it has relocated it. */
    const Elf64_Phdr *relocated = segments_find(module_segments(module), PT_GNU_RELRO);
    address_t start = relocated ? module_bias(module) + relocated->p_vaddr : 0;
    return region->writable ||
           (relocated && start < region->end && region->start < start + relocated->p_memsz);
}

uint64_t copy_estimate_size(const struct target *target)
{
    SCOPED_TEXT(status);
    if (!target->live_thread || !process_read_file(target->live_thread, "status", &status))
        return 0;
    return 1024 * (strtoull(status_field(&status, "RssAnon"), NULL, 10) +
                   strtoull(status_field(&status, "VmSwap"), NULL, 10));
}

bool copy_prepare_file(int descriptor, uint64_t size)
{
    /* Passing this limit would raise SIGXFSZ in our host. */
    struct rlimit limit;
    errno = EFBIG;
    return (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur) &&
           ftruncate(descriptor, (off_t)size) == 0;
}

struct job {
    struct target *target;
    struct pieces pieces;
    int output;
    int page_map; /* -1 if there is none */
    uint64_t page_size;
    uint64_t total;

    pthread_mutex_t lock; /* guards the rest, and each piece's `saved` */
    size_t next_piece;
    uint64_t next_offset;
    uint64_t done;
    int write_error;
    bool cancelled;
};

/* Part of a piece. */
struct batch {
    struct piece *piece;
    uint64_t skipped;
    uint64_t size;
    uint64_t done_before;
};

static bool take_batch(struct job *job, struct batch *batch)
{
    pthread_mutex_lock(&job->lock);
    while (job->next_piece < job->pieces.count &&
           job->next_offset >= job->pieces.items[job->next_piece].saved) {
        job->next_piece++;
        job->next_offset = 0;
    }
    bool taken = job->next_piece < job->pieces.count && !job->write_error && !job->cancelled;
    if (taken) {
        struct piece *piece = &job->pieces.items[job->next_piece];
        /* Writes that are aligned in the file let the kernel use large pages for it. */
        uint64_t room = BATCH_SIZE - (piece->offset + job->next_offset) % BATCH_SIZE;
        *batch = (struct batch){piece, job->next_offset,
                                min_u64(piece->saved - job->next_offset, room), job->done};
        job->next_offset += batch->size;
        job->done += batch->size;
    }
    pthread_mutex_unlock(&job->lock);
    return taken;
}

/* A private anonymous page that is neither in memory nor swapped out has never been written. */
static void find_touched_pages(const struct job *job, const struct batch *batch, bool *touched)
{
    uint64_t entries[BATCH_PAGES];
    size_t count = batch->size / job->page_size;
    address_t start = batch->piece->region->start + batch->skipped;
    bool is_known = job->page_map >= 0 && !batch->piece->region->path &&
                    batch->piece->region->kind != REGION_KERNEL &&
                    pread(job->page_map, entries, count * sizeof *entries,
                          (off_t)(start / job->page_size * sizeof *entries)) ==
                        (ssize_t)(count * sizeof *entries);
    for (size_t page = 0; page < count; page++)
        touched[page] = !is_known || (entries[page] & (PAGE_PRESENT | PAGE_SWAPPED) &&
                                      !(entries[page] & PAGE_GUARD));
}

/* Moves [*first, *end) on to the next run of marked pages. */
static bool next_run(const bool *marked, size_t count, size_t *first, size_t *end)
{
    for (*first = *end; *first < count && !marked[*first];)
        ++*first;
    for (*end = *first; *end < count && marked[*end];)
        ++*end;
    return *first < count;
}

/* Gives the number of pages before the first that could not be read. */
static size_t read_batch(const struct job *job, const struct batch *batch, const bool *touched,
                         uint8_t *buffer)
{
    size_t count = batch->size / job->page_size;
    address_t start = batch->piece->region->start + batch->skipped;
    for (size_t first = 0, end = 0; next_run(touched, count, &first, &end);) {
        uint64_t skipped = first * job->page_size;
        size_t got = job->target->fetch(job->target, start + skipped, buffer + skipped,
                                        (end - first) * job->page_size);
        if (first + got / job->page_size < end)
            return first + got / job->page_size;
    }
    return count;
}

static void copy_batch(struct job *job, const struct batch *batch, uint8_t *buffer)
{
    bool wanted[BATCH_PAGES] = {0};
    uint64_t page_size = job->page_size;
    find_touched_pages(job, batch, wanted);
    size_t count = read_batch(job, batch, wanted, buffer);
    for (size_t page = 0; page < count; page++)
        wanted[page] = wanted[page] && !bytes_are_zero(buffer + page * page_size, page_size);

    bool written = true;
    for (size_t first = 0, end = 0; written && next_run(wanted, count, &first, &end);)
        written = file_write_at(job->output, buffer + first * page_size, (end - first) * page_size,
                                batch->piece->offset + batch->skipped + first * page_size);
    int write_error = written ? 0 : errno;

    pthread_mutex_lock(&job->lock);
    if (write_error)
        job->write_error = write_error;
    if (count * page_size < batch->size)
        batch->piece->saved = min_u64(batch->piece->saved, batch->skipped + count * page_size);
    pthread_mutex_unlock(&job->lock);
}

static void *help(void *context)
{
    CLEANUP(free_pointer) uint8_t *buffer = aligned_alloc(SMALLEST_PAGE, BATCH_SIZE);
    for (struct batch batch; buffer && take_batch(context, &batch);)
        copy_batch(context, &batch, buffer);
    return NULL;
}

/* The calling thread's share, which includes reporting. */
static bool lead(struct job *job)
{
    CLEANUP(free_pointer) uint8_t *buffer = aligned_alloc(SMALLEST_PAGE, BATCH_SIZE);
    bool going = buffer || fail_no_memory();
    for (struct batch batch; going && take_batch(job, &batch);) {
        copy_batch(job, &batch, buffer);
        going = progress_report(job->target->options.progress, "copying memory", batch.done_before,
                                job->total);
    }
    pthread_mutex_lock(&job->lock);
    job->cancelled = !going;
    pthread_mutex_unlock(&job->lock);
    return going;
}

static size_t count_helpers(const struct job *job)
{
    cpu_set_t processors;
    if (!job->target->live_thread || job->total < (uint64_t)4 * BATCH_SIZE ||
        sched_getaffinity(0, sizeof processors, &processors) != 0)
        return 0;
    return min_u64((uint64_t)CPU_COUNT(&processors), MAX_THREADS) - 1;
}

/* Some sandboxes give a map that is all zeros, so it must first show a page that is in use. */
static int open_page_map(struct target *target, uint64_t page_size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/pagemap", target->live_thread);
    int descriptor = target->live_thread ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    address_t in_use = target_auxiliary_value(target, AT_RANDOM);
    uint64_t entry = 0;
    if (pread(descriptor, &entry, sizeof entry, (off_t)(in_use / page_size * sizeof entry)) > 0 &&
        entry & (PAGE_PRESENT | PAGE_SWAPPED))
        return descriptor;
    close_descriptor(&descriptor);
    return -1;
}

/* Once a process is killed its pages look untouched, so a copy counts only if it outlived it. */
static bool is_still_there(struct target *target)
{
    uint8_t byte = 0;
    return !target->live_thread ||
           target->fetch(target, target->modules.items[0]->start, &byte, 1) ||
           fail(ERROR_NOT_FOUND, "%s exited while it was being read; use a core of it instead",
                target->description.name);
}

bool copy_pieces(struct target *target, struct pieces pieces, int descriptor, int *write_error)
{
    uint64_t page_size = target->live_thread ? (uint64_t)getpagesize() : SMALLEST_PAGE;
    CLEANUP(close_descriptor) int page_map = open_page_map(target, page_size);
    struct job job = {target,   pieces,    descriptor,
                      page_map, page_size, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t index = 0; index < pieces.count; index++)
        job.total += pieces.items[index].saved;

    pthread_t helpers[MAX_THREADS];
    size_t count = 0;
    for (size_t wanted = count_helpers(&job);
         count < wanted && worker_start(&helpers[count], help, &job);)
        count++;
    bool finished = lead(&job);
    while (count)
        pthread_join(helpers[--count], NULL);
    *write_error = job.write_error;
    return finished && !job.write_error && is_still_there(target);
}
