#include "heap/groups/by_site.h"

#include "heap/recognize.h"
#include "heap/size.h"
#include "object/children.h"

/* What one worker has counted for one traceback. */
struct site_tally {
    struct node_group *group;
    uint64_t bytes;
    uint64_t blocks;
    int64_t loose_bytes; /* in blocks that are no nodes, and that the group does not retain */
};

static struct site_tally *tally_of(struct sites *sites, struct worker *worker, address_t traceback)
{
    struct address_map *map = &sites->workers[worker->index].by_traceback;
    struct site_tally *tally = address_map_get(map, traceback);
    if (tally)
        return tally;
    SCOPED_TEXT(name);
    struct traced_frame frame;
    if (!tracemalloc_read_frame(worker->python, traceback, 0, &frame))
        return NULL;
    text_printf(&name, "%s:%" PRIu32, frame.file, frame.line);
    struct site_tally model = {
        .group = membership_add_named(sites->membership, worker, &name,
                                      (struct node_group){.kind = GROUP_SITE, .member = "object"})};
    return model.group &&
                   (tally =
                        arena_copy(&sites->workers[worker->index].arena, &model, sizeof model)) &&
                   address_map_put(map, traceback, tally)
               ? tally
               : NULL;
}

/* Returns the node that a traced block holds, or NO_OBJECT. */
static object_id node_in(const struct graph *graph, const struct worker *worker,
                         const struct trace *trace)
{
    for (const uint64_t *prefix = worker->header.prefixes;
         *prefix + worker->header.size <= trace->size; prefix++) {
        object_id id = object_set_id(worker->heap->objects, trace->block + *prefix);
        if (id)
            return id;
    }
    /* The debug allocator puts up to two headers before what it hands out. */
    const struct native_block *block = native_block_at(graph->native, trace->block);
    return block && trace->block - block->start <= 2 * DEBUG_HEADER_SIZE
               ? native_id(graph->native, block)
               : NO_OBJECT;
}

static bool place_trace(struct worker *worker, const struct trace *trace, void *context)
{
    struct sites *sites = context;
    struct site_tally *tally = tally_of(sites, worker, trace->traceback);
    if (!tally)
        return false;
    object_id id = node_in(sites->membership->graph, worker, trace);
    tally->bytes += trace->size;
    tally->blocks++;
    if (id)
        __atomic_store_n(&sites->membership->by_id[id], tally->group->index, __ATOMIC_RELAXED);
    else
        tally->loose_bytes += (int64_t)trace->size;
    return true;
}

/* A library that calls malloc itself leaves no trace, so its block goes with the owner's line. */
static void place_untraced_blocks(struct membership *membership)
{
    const struct native *native = membership->graph->native;
    vector_for_each (block, &native->blocks) {
        uint32_t *group = &membership->by_id[native_id(native, block)];
        if (*group != NO_GROUP)
            continue;
        *group = membership->by_id[block->owner];
        membership->groups.items[*group]->allocated += block->bytes;
    }
}

bool group_by_site(struct membership *membership, struct sites *sites)
{
    struct heap *heap = membership->graph->heap;
    sites->membership = membership;
    if (!tracemalloc_find(heap, &sites->tracemalloc))
        return false;
    if (!sites->tracemalloc.table_count)
        return fail(ERROR_NOT_FOUND,
                    heap->python->features.python2
                        ? "Python 2 has no tracemalloc; try --by type"
                        : "tracemalloc has no traces in this target; start the program with "
                          "PYTHONTRACEMALLOC=1, or try --by type");
    if (!tracemalloc_visit(heap, &sites->tracemalloc, place_trace, sites))
        return false;
    membership_count_members(membership, heap->objects->count);
    place_untraced_blocks(membership);
    return true;
}

void sites_free(struct sites *sites)
{
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        address_map_free(&sites->workers[i].by_traceback);
        arena_free(&sites->workers[i].arena);
    }
}

struct block_check {
    struct sites *sites;
    const struct group_dominators *dominators;
    struct worker *worker;
    object_id owner;
};

static bool discount_block(struct block_visitor *visitor, address_t address, uint64_t size)
{
    const struct block_check *check = visitor->context;
    struct trace trace;
    (void)size;
    if (!tracemalloc_look_up(check->worker->python, &check->sites->tracemalloc, address, &trace))
        return false;
    if (!trace.traceback)
        return true;
    struct site_tally *tally = tally_of(check->sites, check->worker, trace.traceback);
    if (tally && group_retains(check->dominators, tally->group->index, check->owner))
        tally->loose_bytes -= (int64_t)trace.size;
    return tally != NULL;
}

static bool discount_blocks(struct worker *worker, const struct heap_object *found, void *context)
{
    struct block_check check = *(struct block_check *)context;
    check.worker = worker;
    check.owner = found->id;
    return !found->profile->has_blocks ||
           size_visit_known_blocks(worker->python, found->object,
                                   &(struct block_visitor){discount_block, &check}) ||
           heap_recover_object(worker->heap);
}

bool sites_add_loose_blocks(struct sites *sites, const struct group_dominators *dominators)
{
    if (!heap_visit_all(sites->membership->graph->heap, "tracing blocks", discount_blocks,
                        &(struct block_check){.sites = sites, .dominators = dominators}))
        return false;
    for (size_t worker = 0; worker < MAX_WORKERS; worker++) {
        const struct address_map *map = &sites->workers[worker].by_traceback;
        for (size_t i = 0; i < map->capacity; i++) {
            const struct site_tally *tally = map->entries[i].value;
            if (!tally)
                continue;
            tally->group->traced_bytes += tally->bytes;
            tally->group->allocated += tally->bytes;
            tally->group->traced_blocks += tally->blocks;
            tally->group->retained.bytes += (uint64_t)tally->loose_bytes;
        }
    }
    return true;
}
