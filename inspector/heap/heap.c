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

struct run_thread {
    struct run *run;
    struct worker *worker;
    pthread_t thread;
};

static void *work(void *context)
{
    struct run_thread *self = context;
    struct run *run = self->run;
    const struct progress *progress =
        self->worker->index ? NULL : target_progress(run->heap->python->target);
    bool ok = self->worker->index || !run->task || run->task(run->context);
    while (ok && !__atomic_load_n(&run->failed, __ATOMIC_RELAXED)) {
        size_t first = __atomic_fetch_add(&run->next, run->batch, __ATOMIC_RELAXED);
        if (first >= run->count)
            break;
        ok = progress_report(progress, run->stage, first, run->count);
        for (size_t i = first; ok && i < min_u64(first + run->batch, run->count); i++)
            ok = run->job(self->worker, i, run->context);
    }
    if (!ok && !__atomic_exchange_n(&run->failed, true, __ATOMIC_RELAXED))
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
    struct run_thread threads[MAX_WORKERS] = {{.run = &run, .worker = heap->workers}};
    unsigned started = 1;
    for (; started < heap->worker_count && started < count; started++) {
        threads[started] = (struct run_thread){.run = &run, .worker = &heap->workers[started]};
        if (!worker_start(&threads[started].thread, work, &threads[started]))
            break;
    }
    work(&threads[0]);
    while (--started)
        pthread_join(threads[started].thread, NULL);
    return !run.failed || fail_again(&run.failure);
}

bool heap_recover(struct heap *heap)
{
    if (!error_is_damage())
        return false;
    pthread_mutex_lock(&heap->lock);
    if (!heap->damage.code)
        heap->damage = *error_last();
    pthread_mutex_unlock(&heap->lock);
    return true;
}

bool heap_recover_object(struct heap *heap)
{
    return read_was_unsaved(heap->python) ? heap_recover(heap) : error_is_damage();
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
        return heap_recover_object(worker->heap);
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

struct tile_walk {
    heap_visit *visit;
    void *context;
};

static bool walk_tile(struct worker *worker, size_t index, void *context)
{
    const struct tile_walk *walk = context;
    return heap_visit_tile(worker, index, walk->visit, walk->context);
}

bool heap_visit_all(struct heap *heap, const char *stage, heap_visit *visit, void *context)
{
    return heap_run(heap, stage, heap->objects->tiles.count, walk_tile,
                    &(struct tile_walk){visit, context});
}

bool heap_visit_pools(struct worker *worker, const struct span *span, pool_visit *visit,
                      void *context)
{
    for (struct pool pool = {.end = span->start}; pool.end < span->end;) {
        if (!(span_read_pool(worker->python, &worker->heap->map, span, pool.end, &pool) &&
              visit(worker, span, &pool, context)) &&
            !heap_recover(worker->heap))
            return false;
    }
    return true;
}

bool heap_is_static(const struct heap *heap, address_t address)
{
    return !allocator_span_at(&heap->map, address) &&
           target_module_at(heap->python->target, address);
}
