#include "target/process/batches.h"

#include "target/process/pages.h"
#include "target/regions.h"
#include "target/worker.h"

#include <sched.h>

enum {
    MAX_THREADS = 8,
    BYTES_PER_THREAD = 4 * BATCH_SIZE, /* less work does not repay starting a thread */
    /* Reading takes the lock of a page table, so a thread takes all that one table covers. */
    PART_SIZE = 2 << 20,
};

struct job {
    struct target *target;
    const piece_list *pieces;
    batch_work *work;
    void *context;
    uint64_t total;

    pthread_mutex_t lock; /* guards the rest */
    size_t next_piece;
    address_t next_address;
    uint64_t earlier_bytes; /* of the pieces before the next */
    struct error error;
};

static bool take_part(struct job *job, struct piece *part, uint64_t *done)
{
    bool taken = false;
    pthread_mutex_lock(&job->lock);
    while (!taken && !job->error.code && job->next_piece < job->pieces->count) {
        const struct piece *piece = &job->pieces->items[job->next_piece];
        uint64_t skipped = max_u64(job->next_address, piece->start) - piece->start;
        taken = skipped < piece->size;
        if (!taken) {
            job->next_piece++;
            job->earlier_bytes += piece->size;
            continue;
        }
        uint64_t room = PART_SIZE - (piece->start + skipped) % PART_SIZE;
        *part = (struct piece){piece->region, piece->start + skipped,
                               min_u64(piece->size - skipped, room), piece->offset + skipped};
        job->next_address = part->start + part->size;
        *done = job->earlier_bytes + skipped;
    }
    pthread_mutex_unlock(&job->lock);
    return taken;
}

/* An untouched batch is often the start of a large reservation. */
static void skip_untouched_after(struct job *job, const struct piece *part)
{
    address_t end = part->start + part->size;
    if (end < part->region->end && region_is_anonymous(part->region))
        end = pages_skip_absent(job->target, end, part->region->end);
    pthread_mutex_lock(&job->lock);
    job->next_address = max_u64(job->next_address, end);
    pthread_mutex_unlock(&job->lock);
}

static bool do_part(struct job *job, const struct piece *part, struct batch *batch)
{
    bool is_touched = false;
    for (uint64_t done = 0; done < part->size; done += batch->piece.size) {
        /* Writes that are aligned in the file let the kernel use large pages for it. */
        uint64_t room = BATCH_SIZE - (part->offset + done) % BATCH_SIZE;
        batch->piece = (struct piece){part->region, part->start + done,
                                      min_u64(part->size - done, room), part->offset + done};
        batch->page_count = batch->piece.size / batch->page_size;
        pages_look_up(job->target, part->region, batch->piece.start, batch->page_count,
                      batch->states);
        is_touched = !bytes_are_zero(batch->states, batch->page_count);
        if (is_touched && !job->work(batch, job->context))
            return false;
    }
    if (!is_touched)
        skip_untouched_after(job, part);
    return true;
}

/* Only the calling thread may report progress, so the others have no stage. */
static void run_batches(struct job *job, const char *stage)
{
    CLEANUP(free_pointer) uint8_t *buffer = aligned_alloc(SMALLEST_PAGE, BATCH_SIZE);
    struct batch batch = {.page_size = pages_size(job->target), .buffer = buffer};
    bool going = buffer || fail_no_memory();
    struct piece part;
    for (uint64_t done = 0; going && take_part(job, &part, &done);)
        going = do_part(job, &part, &batch) &&
                (!stage || progress_report(job->target->options.progress, stage, done, job->total));
    pthread_mutex_lock(&job->lock);
    if (!going)
        job->error = *error_last();
    pthread_mutex_unlock(&job->lock);
}

static void *run_worker(void *job)
{
    run_batches(job, NULL);
    return NULL;
}

static size_t count_workers(const struct job *job)
{
    cpu_set_t processors;
    if (!job->target->live_thread || sched_getaffinity(0, sizeof processors, &processors) != 0)
        return 0;
    return min_u64(min_u64((uint64_t)CPU_COUNT(&processors), MAX_THREADS) - 1,
                   job->total / BYTES_PER_THREAD);
}

bool batches_run(struct target *target, const piece_list *pieces, const char *stage,
                 batch_work *work, void *context)
{
    struct job job = {target, pieces, work, context, .lock = PTHREAD_MUTEX_INITIALIZER};
    vector_for_each (piece, pieces)
        job.total += piece->size;

    pthread_t workers[MAX_THREADS];
    size_t count = 0;
    for (size_t wanted = count_workers(&job);
         count < wanted && worker_start(&workers[count], run_worker, &job);)
        count++;
    run_batches(&job, stage);
    while (count)
        pthread_join(workers[--count], NULL);
    return !job.error.code || fail_again(&job.error);
}
