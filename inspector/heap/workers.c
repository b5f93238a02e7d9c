/* Spreads work over the cores, and carries a failure back to the thread that asked. */
#include "heap/heap.h"
#include "object/instance.h"
#include "target/modules/module.h"
#include "target/worker.h"

enum {
    BATCHES_PER_RUN = 512, /* enough to even the load out, and to report progress often */
    LARGEST_BATCH = 32,
};

struct run {
    struct heap *heap;
    const char *stage;
    size_t count;
    size_t batch;
    heap_job *job;
    void *context;
    heap_task *task;
    size_t next;
    bool failed;
    struct error failure;
};

struct share {
    struct run *run;
    struct worker *worker;
    pthread_t thread;
};

static void *work(void *context)
{
    struct share *share = context;
    struct run *run = share->run;
    const struct progress *progress =
        share->worker->index ? NULL : target_progress(run->heap->python->target);
    bool going = share->worker->index || !run->task || run->task(run->context);
    while (going && !__atomic_load_n(&run->failed, __ATOMIC_RELAXED)) {
        size_t first = __atomic_fetch_add(&run->next, run->batch, __ATOMIC_RELAXED);
        if (first >= run->count)
            break;
        going = progress_report(progress, run->stage, first, run->count);
        for (size_t i = first; going && i < min_u64(first + run->batch, run->count); i++)
            going = run->job(share->worker, i, run->context);
    }
    if (!going && !__atomic_exchange_n(&run->failed, true, __ATOMIC_RELAXED))
        run->failure = *error_last();
    return NULL;
}

bool heap_run(struct heap *heap, const char *stage, size_t count, heap_job *job, void *context)
{
    return heap_run_beside(heap, NULL, stage, count, job, context);
}

bool heap_run_beside(struct heap *heap, heap_task *task, const char *stage, size_t count,
                     heap_job *job, void *context)
{
    struct run run = {
        .heap = heap, .stage = stage, .count = count, .job = job, .context = context, .task = task};
    run.batch = min_u64(count / BATCHES_PER_RUN + 1, LARGEST_BATCH);
    struct share shares[MAX_WORKERS] = {{.run = &run, .worker = heap->workers}};
    unsigned started = 1;
    for (; started < heap->worker_count && started < count; started++) {
        shares[started] = (struct share){.run = &run, .worker = &heap->workers[started]};
        if (!worker_start(&shares[started].thread, work, &shares[started]))
            break;
    }
    work(&shares[0]);
    while (--started)
        pthread_join(shares[started].thread, NULL);
    return !run.failed || fail_at(run.failure.code, run.failure.address, "%s", run.failure.message);
}

bool heap_survive(struct heap *heap)
{
    if (!error_is_damage())
        return false;
    pthread_mutex_lock(&heap->lock);
    if (!heap->damage.code)
        heap->damage = *error_last();
    pthread_mutex_unlock(&heap->lock);
    return true;
}

bool heap_survive_object(struct heap *heap)
{
    return read_was_unsaved(heap->python) ? heap_survive(heap) : error_is_damage();
}

bool heap_object_by_id(struct heap *heap, object_id id, struct heap_object *found)
{
    found->id = id;
    return heap_object_open(heap->workers, object_set_address(heap->objects, id), found);
}

bool heap_object_dict(struct worker *worker, const struct heap_object *owner, address_t *dict)
{
    const struct type *type = owner->object.type;
    struct dict_place place;
    *dict = 0;
    if (!type->dictoffset && !type->has_managed_dict && !worker->python->features.python2)
        return true;
    if (!instance_dict_place(worker->python, owner->object, &place))
        return heap_survive_object(worker->heap);
    *dict = place.dict;
    return true;
}

bool heap_visit_tile(struct worker *worker, size_t index, heap_visit *visit, void *context)
{
    const struct tile *tile = worker->heap->objects->tiles.items[index];
    struct heap_object found = {.id = tile->cells[0].first};
    for (size_t i = 0; i < COUNT_OF(tile->cells); i++) {
        for (uint32_t bits = tile->cells[i].bits; bits; bits &= bits - 1, found.id++) {
            address_t address =
                tile->start + i * TILE_CELL_SIZE + (uint64_t)__builtin_ctz(bits) * WORD;
            if (!heap_object_open(worker, address, &found))
                return false;
            __builtin_prefetch(found.header + PREFETCH_DISTANCE);
            if (!visit(worker, &found, context))
                return false;
        }
    }
    return true;
}

struct graph_walk {
    heap_visit *visit;
    void *context;
};

static bool walk_tile(struct worker *worker, size_t index, void *context)
{
    const struct graph_walk *walk = context;
    return heap_visit_tile(worker, index, walk->visit, walk->context);
}

bool heap_visit_all(struct heap *heap, const char *stage, heap_visit *visit, void *context)
{
    return heap_run(heap, stage, heap->objects->tiles.count, walk_tile,
                    &(struct graph_walk){visit, context});
}

bool heap_visit_pools(struct worker *worker, const struct span *span, pool_visit *visit,
                      void *context)
{
    for (struct pool pool = {.end = span->start}; pool.end < span->end;) {
        if (!(span_read_pool(worker->python, &worker->heap->survey, span, pool.end, &pool) &&
              visit(worker, span, &pool, context)) &&
            !heap_survive(worker->heap))
            return false;
    }
    return true;
}

bool heap_is_static(const struct heap *heap, address_t address)
{
    return !survey_span_at(&heap->survey, address) &&
           target_module_at(heap->python->target, address);
}
