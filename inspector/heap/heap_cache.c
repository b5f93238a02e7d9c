#include "heap/heap_cache.h"

#include "heap/create.h"
#include "heap/instances.h"

struct heap_cache {
    struct python *python;
    struct heap *heap;
    struct graph *graph;
    struct retention *retention;
    struct memory_usage usage;
    struct audit audit;
    struct ranking ranking;
    struct unreferenced unreferenced;
    bool has_unreferenced;
    bool has_usage;
    bool has_audit;
    bool has_ranking;
};

struct heap_cache *heap_cache_create(struct python *python)
{
    struct heap_cache *cache = allocate_zeroed(sizeof *cache);
    if (cache)
        cache->python = python;
    return cache;
}

void heap_cache_destroy(struct heap_cache *cache)
{
    if (!cache)
        return;
    unreferenced_free(&cache->unreferenced);
    ranking_free(&cache->ranking);
    audit_free(&cache->audit);
    memory_usage_free(&cache->usage);
    retention_destroy(cache->retention);
    graph_destroy(cache->graph);
    heap_destroy(cache->heap);
    free(cache);
}

struct heap *cached_heap(struct heap_cache *cache)
{
    if (!cache->heap)
        cache->heap = heap_create(cache->python);
    return cache->heap;
}

static bool find_instances(void *context, type_filter *is_wanted, address_list *found)
{
    struct heap *heap = cached_heap(*(struct heap_cache **)context);
    return heap && instances_list_by_type(heap, is_wanted, found);
}

struct instance_finder heap_cache_finder(struct heap_cache **cache)
{
    return (struct instance_finder){find_instances, (void *)cache};
}

struct graph *cached_graph(struct heap_cache *cache)
{
    if (!cache->graph && cached_heap(cache))
        cache->graph = graph_create(cache->heap);
    return cache->graph;
}

static bool make_retention(const struct sizer *sizer, void *context)
{
    struct heap_cache *cache = context;
    return cached_graph(cache) && (cache->retention = retention_create(cache->graph, sizer));
}

const struct retention *cached_retention(struct heap_cache *cache)
{
    return cache->retention || make_retention(NULL, cache) ? cache->retention : NULL;
}

static const struct memory_usage *usage_by_pass(struct heap_cache *cache, sizing_pass *pass)
{
    if (!cache->has_usage && cached_heap(cache) &&
        !(cache->has_usage = memory_usage_measure(cache->heap, pass, cache, &cache->usage)))
        memory_usage_free(&cache->usage);
    return cache->has_usage ? &cache->usage : NULL;
}

const struct memory_usage *cached_memory_usage(struct heap_cache *cache)
{
    return usage_by_pass(cache, NULL);
}

const struct retention *cached_retention_with_usage(struct heap_cache *cache)
{
    return usage_by_pass(cache, cache->retention ? NULL : make_retention) ? cached_retention(cache)
                                                                          : NULL;
}

const struct audit *cached_audit(struct heap_cache *cache)
{
    if (!cache->has_audit && cached_heap(cache) &&
        !(cache->has_audit = audit_heap(cache->heap, &cache->audit)))
        audit_free(&cache->audit);
    return cache->has_audit ? &cache->audit : NULL;
}

const struct ranking *cached_ranking(struct heap_cache *cache)
{
    if (!cache->has_ranking && cached_retention(cache) &&
        !(cache->has_ranking = ranking_make(cache->retention, NO_OBJECT, &cache->ranking)))
        ranking_free(&cache->ranking);
    return cache->has_ranking ? &cache->ranking : NULL;
}

const struct unreferenced *cached_unreferenced(struct heap_cache *cache)
{
    if (!cache->has_unreferenced && cached_graph(cache) &&
        !(cache->has_unreferenced = unreferenced_find(cache->graph->native, &cache->unreferenced)))
        unreferenced_free(&cache->unreferenced);
    return cache->has_unreferenced ? &cache->unreferenced : NULL;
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
