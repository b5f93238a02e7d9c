/* The analyses of one moment's heap. Each is computed when it is first asked for, and then kept. */
#pragma once

#include "heap/audit/audit.h"
#include "heap/holders/holders.h"
#include "heap/memory_usage.h"
#include "heap/native/unreferenced.h"
#include "runtime/task.h"

struct heap_cache;

struct heap_cache *heap_cache_create(struct python *python);
void heap_cache_destroy(struct heap_cache *cache); /* takes NULL */

/* Each returns NULL on failure. The cache owns the result. */
struct heap *cached_heap(struct heap_cache *cache);
struct graph *cached_graph(struct heap_cache *cache);
const struct retention *cached_retention(struct heap_cache *cache);
const struct memory_usage *cached_memory_usage(struct heap_cache *cache);
const struct audit *cached_audit(struct heap_cache *cache);
const struct ranking *cached_ranking(struct heap_cache *cache); /* the largest holders */
const struct unreferenced *cached_unreferenced(struct heap_cache *cache);

/* Also computes the memory usage, which is quicker than asking for each in turn. */
const struct retention *cached_retention_with_usage(struct heap_cache *cache);

/* Returns a finder that builds the index only when it is used. It takes the cache that `*cache`
 * has at that time, so it stays valid when a new moment replaces that. */
struct instance_finder heap_cache_finder(struct heap_cache **cache);

/* Finds an object in the index. Fails for a static object, and for bytes that only resemble one. */
MUST_CHECK bool heap_find_id(const struct heap *heap, struct object object, object_id *id);
