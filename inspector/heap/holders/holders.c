#include "heap/holders/holders.h"

#include "heap/groups/shared_groups.h"
#include "object/children.h"
#include "object/instance.h"

enum {
    SMALLEST_SHARE = 4 * MAX_HOLDERS, /* the heap's size over the smallest holder's */
    CHAIN_LENGTH = 24,                /* this many nested holders make a linked structure */
    DEEPEST = 64,
};

/* An object that is large enough to report, and whose dominator the report looks inside. */
struct candidate {
    object_id id;
    uint32_t depth;
    uint64_t rest; /* the retained bytes, less those of holders chosen below */
    address_t dict;
    struct candidate *above;
    bool is_expanded;
};

struct chooser {
    const struct retention *retention;
    struct heap *heap;
    uint64_t smallest;             /* of a holder's bytes */
    object_id *largest;            /* by rank: the largest child in the tree */
    struct address_map namespaces; /* sys.modules, and each module's __dict__ */
    struct address_map expanded;   /* candidates, by rank */
    VECTOR(struct candidate *) candidates;
    struct arena arena;
};

static void chooser_free(struct chooser *chooser)
{
    free(chooser->largest);
    address_map_free(&chooser->namespaces);
    address_map_free(&chooser->expanded);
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

/* Returns the largest object among the children in the tree, or below the blocks among them;
 * NO_OBJECT if none is large enough to matter. */
static object_id largest_under(const struct chooser *chooser, object_id id)
{
    const struct dominators *tree = &chooser->retention->tree;
    for (unsigned depth = 0; depth < DEEPEST && !dominators_is_leaf(tree, id); depth++) {
        id = chooser->largest[tree->rank[id]];
        if (!graph_is_block(chooser->retention->graph, id))
            return id;
    }
    return NO_OBJECT;
}

/* Whether the object heads a long chain in which its own type repeats. */
static bool is_link(const struct chooser *chooser, object_id id, const struct type *type)
{
    const struct retention *retention = chooser->retention;
    unsigned repeats = 0;
    for (unsigned i = 0; i < CHAIN_LENGTH; i++) {
        struct heap_object found;
        object_id next = largest_under(chooser, id);
        if (!next || retention_of(retention, next) < retention_of(retention, id) / 2 ||
            !heap_object_by_id(chooser->heap, next, &found))
            return false;
        repeats += found.object.type == type;
        id = next;
    }
    return repeats >= CHAIN_LENGTH / 6;
}

/* Whether to report the object's parts instead. Named parts qualify sooner than items do. */
static bool is_expanded(const struct chooser *chooser, const struct candidate *candidate,
                        struct object object)
{
    struct heap *heap = chooser->heap;
    const struct type *type = object.type;
    object_id largest = largest_under(chooser, candidate->id);
    struct heap_object child;
    if (type->kind_id == KIND_MODULE || address_map_get(&chooser->namespaces, object.address) ||
        object.address == candidate->above->dict)
        return true;
    if (!largest || candidate->depth > DEEPEST || is_link(chooser, candidate->id, type))
        return false;
    if (largest == object_set_id(heap->objects, candidate->dict))
        largest = largest_under(chooser, largest);
    if (!largest)
        return false;
    bool has_named_parts = is_class(object) || type->kind_id == KIND_FUNCTION ||
                           (type->kind_id == KIND_PLAIN && !type_is_from_c(heap->python, type));
    bool is_nested = heap_object_by_id(heap, largest, &child) && child.object.type == type;
    uint64_t bytes = retention_of(chooser->retention, candidate->id);
    return retention_of(chooser->retention, largest) >=
           (has_named_parts && !is_nested ? bytes / 4 : bytes / 10 * 9);
}

/* Adds a candidate. The first call is for NO_OBJECT, and each other follows its dominator's. */
static bool consider(struct chooser *chooser, object_id id)
{
    const struct dominators *tree = &chooser->retention->tree;
    struct candidate *above = address_map_get(&chooser->expanded, dominators_above(tree, id));
    struct heap_object found;
    const struct native_block *block = graph_block(chooser->retention->graph, id);
    if (id && !above)
        return true;
    /* A block has no name that a user knows, so its parts count as those of the object above. */
    if (block)
        return dominators_is_leaf(tree, id) ||
               address_map_put(&chooser->expanded, tree->rank[id], above);
    struct candidate *candidate = arena_alloc(&chooser->arena, 1, sizeof *candidate);
    if (!candidate || (id && !heap_object_by_id(chooser->heap, id, &found)))
        return false;
    *candidate = (struct candidate){.id = id,
                                    .rest = id ? retention_of(chooser->retention, id)
                                               : retention_of_objects(chooser->retention),
                                    .above = above,
                                    .is_expanded = true};
    if (id) {
        candidate->depth = above->depth + 1;
        candidate->dict = dict_of(chooser->heap->python, found.object);
        candidate->is_expanded =
            !dominators_is_leaf(tree, id) && is_expanded(chooser, candidate, found.object);
    }
    return vector_push(&chooser->candidates, candidate) &&
           (!candidate->is_expanded ||
            address_map_put(&chooser->expanded, tree->rank[id], candidate));
}

/* Finds each node's largest child, and lists the leaves that are large enough to be holders. */
static bool find_largest(struct chooser *chooser, id_list *leaves)
{
    const struct retention *retention = chooser->retention;
    const struct dominators *tree = &retention->tree;
    if (!(chooser->largest = sparse_array(tree->last_rank, sizeof *chooser->largest)))
        return false;
    for (object_id id = 1; id <= retention->graph->links.count; id++) {
        uint64_t bytes = retention_of(retention, id);
        if (bytes < chooser->smallest / 4)
            continue;
        object_id *largest = &chooser->largest[dominators_above(tree, id)];
        if (!*largest || bytes > retention_of(retention, *largest))
            *largest = id;
        if (bytes >= chooser->smallest && dominators_is_leaf(tree, id) && !vector_push(leaves, id))
            return false;
    }
    return true;
}

static int compare_holders(const void *left, const void *right)
{
    const struct holder *first = left;
    const struct holder *second = right;
    if (first->bytes != second->bytes)
        return first->bytes < second->bytes ? 1 : -1;
    return compare_u64(first->id, second->id);
}

/* Picks from the bottom up, so that bytes too few to report go to the candidate above. */
static bool pick(const struct chooser *chooser, holder_list *holders)
{
    const struct retention *retention = chooser->retention;
    for (size_t i = chooser->candidates.count; i--;) {
        const struct candidate *candidate = chooser->candidates.items[i];
        struct holder holder = {candidate->id, candidate->is_expanded, .bytes = candidate->rest};
        if (holder.is_shared &&
            holder.bytes < retention_of_objects(retention) / SMALLEST_SHARED_SHARE)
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

static uint64_t smallest_holder(const struct retention *retention)
{
    return max_u64(retention_of_objects(retention) / SMALLEST_SHARE, 1);
}

static bool choose(const struct retention *retention, uint64_t smallest, holder_list *holders)
{
    CLEANUP(vector_free) id_list leaves = {0};
    CLEANUP(chooser_free)
    struct chooser chooser = {
        .retention = retention,
        .heap = retention->graph->heap,
        .smallest = smallest,
    };
    if (!list_namespaces(&chooser) || !find_largest(&chooser, &leaves))
        return false;
    for (uint32_t rank = 0; rank <= retention->tree.last_rank; rank++) {
        if (retention->bytes[rank] >= chooser.smallest &&
            !consider(&chooser, retention->tree.id[rank]))
            return false;
    }
    vector_for_each (leaf, &leaves) {
        if (!consider(&chooser, *leaf))
            return false;
    }
    return pick(&chooser, holders);
}

bool holders_choose(const struct retention *retention, holder_list *holders)
{
    return choose(retention, smallest_holder(retention), holders);
}

bool holders_choose_again(const struct retention *retention, uint64_t *smallest,
                          holder_list *holders)
{
    uint64_t usual = smallest_holder(retention);
    if (usual >= 4 * *smallest || usual < *smallest / 2)
        *smallest = usual;
    return choose(retention, *smallest, holders);
}

bool holders_find_paths(const struct retention *retention, const holder_list *holders,
                        struct shortest_paths *shortest)
{
    CLEANUP(vector_free) id_list wanted = {0};
    vector_for_each (holder, holders) {
        if (holder->id && !vector_push(&wanted, holder->id))
            return false;
    }
    return shortest_paths_find(retention->graph, &wanted, shortest);
}

bool ranking_make(const struct retention *retention, object_id id, struct ranking *ranking)
{
    holder_list *holders = &ranking->holders;
    CLEANUP(free_pointer) bool *is_grouped = NULL;
    bool is_chosen = id ? vector_push(holders, (struct holder){.id = id})
                        : holders_choose(retention, holders) &&
                              shared_groups_find(retention, holders, &ranking->groups, &is_grouped);
    if (!is_chosen || !retention_describe(retention, holders, is_grouped))
        return false;
    vector_sort(holders, compare_holders);

    /* The groups may have taken all of a holder's memory. */
    while (!id && holders->count &&
           holders->items[holders->count - 1].bytes < smallest_holder(retention))
        holder_free(&holders->items[--holders->count]);
    return holders_find_paths(retention, holders, &ranking->shortest);
}

void ranking_free(struct ranking *ranking)
{
    holder_list_free(&ranking->holders);
    group_list_free(&ranking->groups);
    shortest_paths_free(&ranking->shortest);
    *ranking = (struct ranking){0};
}
