#include "command/heap/heap_cache.h"

#include "heap/create.h"
struct heap_cache {
    struct heap *heap;
    struct graph *graph;
    struct retention *retention;
    struct memory_usage account;
    struct audit audit;
    struct ranking ranking;
    bool has_account;
    bool has_audit;
    bool has_ranking;
};

static void destroy_cache(void *kept)
{
    struct heap_cache *cache = kept;
    ranking_free(&cache->ranking);
    audit_free(&cache->audit);
    memory_usage_free(&cache->account);
    retention_destroy(cache->retention);
    graph_destroy(cache->graph);
    heap_destroy(cache->heap);
    free(cache);
}

struct heap *cached_heap(struct request *request, struct subject *subject)
{
    if (subject->kept)
        return ((struct heap_cache *)subject->kept)->heap;
    struct heap_cache *cache = calloc(1, sizeof *cache);
    if ((cache || fail_no_memory()) && (cache->heap = heap_create(subject->python))) {
        subject_keep(subject, cache, destroy_cache);
        request_resume(request);
        return cache->heap;
    }
    free(cache);
    return NULL;
}

bool heap_report_damage(struct request *request, const struct heap *heap)
{
    if (heap->damage.code)
        report_incomplete(request->report, "%s", heap->damage.message);
    return true;
}

struct graph *cached_graph(struct request *request, struct subject *subject)
{
    if (!cached_heap(request, subject))
        return NULL;
    struct heap_cache *cache = subject->kept;
    if (!cache->graph)
        cache->graph = graph_create(cache->heap);
    return cache->graph;
}

const struct retention *cached_retention(struct request *request, struct subject *subject)
{
    if (!cached_graph(request, subject))
        return NULL;
    struct heap_cache *cache = subject->kept;
    if (!cache->retention)
        cache->retention = retention_create(cache->graph);
    return cache->retention;
}

const struct memory_usage *cached_account(struct request *request)
{
    if (!cached_heap(request, request->subject))
        return NULL;
    struct heap_cache *cache = request->subject->kept;
    if (!cache->has_account &&
        !(cache->has_account = memory_usage_measure(cache->heap, &cache->account)))
        memory_usage_free(&cache->account);
    return cache->has_account ? &cache->account : NULL;
}

const struct audit *cached_audit(struct request *request)
{
    if (!cached_heap(request, request->subject))
        return NULL;
    struct heap_cache *cache = request->subject->kept;
    if (!cache->has_audit && !(cache->has_audit = audit_heap(cache->heap, &cache->audit)))
        audit_free(&cache->audit);
    return cache->has_audit ? &cache->audit : NULL;
}

const struct ranking *cached_ranking(struct request *request)
{
    if (!cached_retention(request, request->subject))
        return NULL;
    struct heap_cache *cache = request->subject->kept;
    if (!cache->has_ranking &&
        !(cache->has_ranking = ranking_make(cache->retention, NO_OBJECT, &cache->ranking)))
        ranking_free(&cache->ranking);
    return cache->has_ranking ? &cache->ranking : NULL;
}

bool heap_find_id(const struct heap *heap, struct object object, object_id *id)
{
    *id = object_set_id(heap->objects, object.address);
    if (!*id && heap_is_static(heap, object.address))
        return fail(ERROR_NOT_FOUND,
                    "the %s at " ADDRESS
                    " is static, so it is never freed; `obhead referrers` shows who uses it",
                    type_name(heap->python, object.type), object.address);
    return *id || fail(ERROR_NOT_FOUND,
                       ADDRESS " looks like a %s, but no allocator has a live object there; "
                               "`obhead find` lists the live ones",
                       object.address, type_name(heap->python, object.type));
}
