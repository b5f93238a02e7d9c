#include "heap/holders/holders.h"

#include "object/instance.h"
#include "object/kind.h"

enum {
    SMALLEST_SHARE = 4 * MAX_HOLDERS, /* a holder has at least one part in this many of the heap */
    SMALLEST_SHARED_SHARE = 20,
    CHAIN_LENGTH = 24, /* links that each hold nearly all: a linked structure, not layers */
    DEEPEST = 64,
};

/* An object that is large enough to matter, and lies directly under one that passes memory on. */
struct candidate {
    uint32_t rank;
    uint32_t depth;
    uint64_t rest; /* its bytes, less those of the holders chosen below it */
    address_t dict;
    struct candidate *above;
    bool passes_on;
};

struct chooser {
    const struct retention *retention;
    struct heap *heap;
    uint32_t *heaviest;            /* by rank: of the objects that it dominates directly */
    struct address_map namespaces; /* sys.modules, and each module's __dict__ */
    struct address_map passing;    /* candidates, by rank */
    VECTOR(struct candidate *) candidates;
    struct arena arena;
};

static void chooser_free(struct chooser *chooser)
{
    free(chooser->heaviest);
    address_map_free(&chooser->namespaces);
    address_map_free(&chooser->passing);
    vector_free(&chooser->candidates);
    arena_free(&chooser->arena);
}

static address_t dict_of(struct python *python, struct object object)
{
    struct dict_place place;
    return instance_dict_place(python, object, &place) ? place.dict : 0;
}

static bool list_namespaces(struct chooser *chooser)
{
    struct python *python = chooser->heap->python;
    address_t table = 0;
    if (read_field(python, python->interpreter, python->layout->interpreter_state.modules,
                   &table) &&
        !address_map_put(&chooser->namespaces, table, chooser))
        return false;
    vector_for_each (root, &chooser->retention->graph->roots) {
        struct object module;
        if (root->kind == ROOT_MODULE && object_open(python, root->object, &module) &&
            !address_map_put(&chooser->namespaces, dict_of(python, module), chooser))
            return false;
    }
    return true;
}

static bool open_rank(const struct chooser *chooser, uint32_t rank, struct heap_object *found)
{
    return heap_object_by_id(chooser->heap, chooser->retention->tree.id[rank], found);
}

/* Whether it heads a long chain in which its own type comes again and again. */
static bool is_link(const struct chooser *chooser, uint32_t rank, const struct type *type)
{
    const uint64_t *bytes = chooser->retention->bytes;
    unsigned repeats = 0;
    for (unsigned i = 0; i < CHAIN_LENGTH; i++) {
        struct heap_object found;
        uint32_t next = chooser->heaviest[rank];
        if (!next || bytes[next] < bytes[rank] / 2 || !open_rank(chooser, next, &found))
            return false;
        repeats += found.object.type == type;
        rank = next;
    }
    return repeats >= CHAIN_LENGTH / 6;
}

/* Named parts are told apart sooner than a container's items are. */
static bool passes_on(const struct chooser *chooser, const struct candidate *candidate,
                      struct object object)
{
    const uint64_t *bytes = chooser->retention->bytes;
    const struct type *type = object.type;
    uint32_t heaviest = chooser->heaviest[candidate->rank];
    struct heap_object child;
    if (type->kind == &module_kind || address_map_get(&chooser->namespaces, object.address) ||
        object.address == candidate->above->dict)
        return true;
    if (!heaviest || candidate->depth > DEEPEST || is_link(chooser, candidate->rank, type))
        return false;
    if (open_rank(chooser, heaviest, &child) && child.object.address == candidate->dict)
        heaviest = chooser->heaviest[heaviest];
    if (!heaviest)
        return false;
    bool has_named_parts =
        is_class(object) || type->kind == &function_kind ||
        (type->kind == &plain_kind && !type_is_from_c(chooser->heap->python, type));
    if (has_named_parts && open_rank(chooser, heaviest, &child) && child.object.type == type)
        return bytes[heaviest] >= bytes[candidate->rank] / 10 * 9;
    return bytes[heaviest] >=
           (has_named_parts ? bytes[candidate->rank] / 4 : bytes[candidate->rank] / 10 * 9);
}

static bool consider(struct chooser *chooser, uint32_t rank, struct candidate *above)
{
    struct candidate *candidate = arena_alloc(&chooser->arena, 1, sizeof *candidate);
    struct heap_object found;
    if (!candidate || (rank && !open_rank(chooser, rank, &found)))
        return false;
    *candidate = (struct candidate){
        .rank = rank, .rest = chooser->retention->bytes[rank], .above = above, .passes_on = true};
    if (above) {
        candidate->depth = above->depth + 1;
        candidate->dict = dict_of(chooser->heap->python, found.object);
        candidate->passes_on = passes_on(chooser, candidate, found.object);
    }
    return vector_push(&chooser->candidates, candidate) &&
           (!candidate->passes_on || address_map_put(&chooser->passing, rank, candidate));
}

static int compare_holders(const void *left, const void *right)
{
    const struct holder *first = left;
    const struct holder *second = right;
    if (first->bytes != second->bytes)
        return first->bytes < second->bytes ? 1 : -1;
    return compare_u64(first->id, second->id);
}

/* From the bottom up, so that what is too small to report goes to the candidate above. */
static bool pick(const struct chooser *chooser, holder_list *holders)
{
    const struct retention *retention = chooser->retention;
    for (size_t i = chooser->candidates.count; i--;) {
        const struct candidate *candidate = chooser->candidates.items[i];
        struct holder holder = {retention->tree.id[candidate->rank], candidate->passes_on,
                                .bytes = candidate->rest};
        if (holder.is_shared && holder.bytes < retention->bytes[0] / SMALLEST_SHARED_SHARE)
            continue;
        if (!vector_push(holders, holder))
            return false;
        for (struct candidate *above = candidate->above; above; above = above->above)
            above->rest -= holder.bytes;
    }
    vector_sort(holders, compare_holders);
    holders->count = min_u64(holders->count, MAX_HOLDERS);
    return true;
}

bool holders_choose(const struct retention *retention, holder_list *holders)
{
    struct heap *heap = retention->graph->heap;
    const uint64_t *bytes = retention->bytes;
    const uint32_t *dominator = retention->tree.dominator;
    uint64_t smallest = max_u64(bytes[0] / SMALLEST_SHARE, 1);
    CLEANUP(chooser_free) struct chooser chooser = {.retention = retention, .heap = heap};
    /* Little of it is written, so large pages would be a waste. */
    chooser.heaviest = calloc((size_t)heap->objects->count + 1, sizeof *chooser.heaviest);
    if (!chooser.heaviest)
        return fail_no_memory();
    if (!list_namespaces(&chooser) || !consider(&chooser, 0, NULL))
        return false;
    for (uint32_t rank = 1; rank <= heap->objects->count; rank++) {
        uint32_t *heaviest = &chooser.heaviest[dominator[rank]];
        if (bytes[rank] >= smallest / 4 && (!*heaviest || bytes[rank] > bytes[*heaviest]))
            *heaviest = rank;
    }
    for (uint32_t rank = 1; rank <= heap->objects->count; rank++) {
        struct candidate *above =
            bytes[rank] >= smallest ? address_map_get(&chooser.passing, dominator[rank]) : NULL;
        if (above && !consider(&chooser, rank, above))
            return false;
    }
    return pick(&chooser, holders);
}

bool holders_find_trails(const struct retention *retention, const holder_list *holders,
                         struct trails *trails)
{
    CLEANUP(vector_free) id_list wanted = {0};
    vector_for_each (holder, holders) {
        if (holder->id && !vector_push(&wanted, holder->id))
            return false;
    }
    return trails_find(retention->graph, &wanted, trails);
}
