#include "heap/audit/leaks.h"

#include "heap/audit/foreign.h"
#include "heap/size.h"

struct marking {
    const struct graph *graph;
    uint8_t *is_reached; /* by id */
    id_list pending;
};

static void marking_free(struct marking *marking)
{
    free(marking->is_reached);
    vector_free(&marking->pending);
}

static bool reach(struct marking *marking, object_id id)
{
    if (!id || marking->is_reached[id])
        return true;
    marking->is_reached[id] = true;
    return vector_push(&marking->pending, id);
}

static bool spread(struct marking *marking)
{
    const struct digraph *links = &marking->graph->links;
    while (marking->pending.count) {
        object_id holder = marking->pending.items[--marking->pending.count];
        digraph_for_each_edge (at, links, holder) {
            if (!reach(marking, edge_target(links->edges[at])))
                return false;
        }
    }
    return true;
}

static bool is_lasting(struct heap *heap, const struct heap_object *found)
{
    return refcount_of(heap->python, (struct view){.bytes = found->header}).immortal ||
           heap_is_static(heap, found->object.address);
}

/* Only an object with a count to spare can be held from outside the graph. */
static bool mark(struct marking *marking)
{
    const struct graph *graph = marking->graph;
    struct heap *heap = graph->heap;
    CLEANUP(free_pointer) uint8_t *is_pointed_to = foreign_pointers_find(heap);
    if (!is_pointed_to)
        return false;
    vector_for_each (root, &graph->roots) {
        if (!reach(marking, object_set_id(heap->objects, root->object)))
            return false;
    }
    for (object_id id = 1; id <= graph->links.count; id++) {
        struct heap_object found;
        if (!spread(marking))
            return false;
        if (marking->is_reached[id] || graph->surplus[id] <= 0)
            continue;
        if (!heap_object_by_id(heap, id, &found) ||
            ((is_pointed_to[id] || is_lasting(heap, &found)) && !reach(marking, id)))
            return false;
    }
    return spread(marking);
}

static int compare_leaks(const void *left, const void *right)
{
    const struct leak *first = left;
    const struct leak *second = right;
    if (first->class != second->class)
        return compare_u64(first->class, second->class);
    return compare_u64(first->object, second->object);
}

static bool tally_leaks(struct heap *heap, struct leaks *leaks)
{
    tally_list *classes = &leaks->classes;
    classes->count = 0;
    vector_for_each (leak, &leaks->objects) {
        struct heap_object found;
        uint64_t bytes = 0;
        bool is_first = !classes->count || classes->items[classes->count - 1].class != leak->class;
        if (!heap_object_open(heap->workers, leak->object, &found) ||
            !size_of_object(heap->workers, &found, &bytes) ||
            (is_first && !vector_push(classes, (struct tally){.class = leak->class})))
            return false;
        classes->items[classes->count - 1].count++;
        classes->items[classes->count - 1].bytes += (int64_t)bytes;
    }
    tally_list_merge(classes);
    return true;
}

bool leaks_find(const struct graph *graph, struct leaks *leaks)
{
    struct heap *heap = graph->heap;
    CLEANUP(marking_free) struct marking marking = {.graph = graph};
    if (!(marking.is_reached = flat_array(graph->links.count, 1)) || !mark(&marking))
        return false;
    for (object_id id = 1; id <= graph->links.count; id++) {
        struct heap_object found;
        if (!marking.is_reached[id] && graph->surplus[id] > 0 &&
            !(heap_object_by_id(heap, id, &found) &&
              vector_push(&leaks->objects, (struct leak){found.object.address,
                                                         class_address_of(heap->python, &found)})))
            return false;
    }
    vector_sort(&leaks->objects, compare_leaks);
    return tally_leaks(heap, leaks);
}

/* How many leaks of the classes with one name the baseline has, and that are yet to be matched. */
struct allowance {
    const char *name;
    int64_t count;
};

typedef VECTOR(struct allowance) allowance_list;

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct allowance *)left)->name, ((const struct allowance *)right)->name);
}

static bool list_allowances(struct heap *heap, const struct leaks *leaks, allowance_list *list)
{
    vector_for_each (tally, &leaks->classes) {
        if (!vector_push(list, (struct allowance){tally_name(heap->python, tally), tally->count}))
            return false;
    }
    vector_sort(list, compare_names);
    size_t kept = 0;
    vector_for_each (allowance, list) {
        if (kept && !compare_names(allowance, &list->items[kept - 1]))
            list->items[kept - 1].count += allowance->count;
        else
            list->items[kept++] = *allowance;
    }
    list->count = kept;
    return true;
}

static bool take_allowance(struct heap *heap, const allowance_list *list, const struct leak *leak)
{
    struct allowance key = {tally_name(heap->python, &(struct tally){.class = leak->class}), 0};
    struct allowance *found = bsearch(&key, list->items, list->count, sizeof key, compare_names);
    return found && found->count-- > 0;
}

bool leaks_subtract(struct heap *heap, struct leaks *leaks, struct heap *old_heap,
                    const struct leaks *old)
{
    CLEANUP(vector_free) allowance_list allowances = {0};
    if (!old->objects.count)
        return true;
    if (!list_allowances(old_heap, old, &allowances))
        return false;
    /* The very same objects go first, and then any others of their classes. */
    for (int must_be_same = 1; must_be_same >= 0; must_be_same--) {
        size_t kept = 0;
        vector_for_each (leak, &leaks->objects) {
            bool may_match = !must_be_same || bsearch(leak, old->objects.items, old->objects.count,
                                                      sizeof *leak, compare_leaks);
            if (!may_match || !take_allowance(heap, &allowances, leak))
                leaks->objects.items[kept++] = *leak;
        }
        leaks->objects.count = kept;
    }
    return tally_leaks(heap, leaks);
}

void leaks_free(struct leaks *leaks)
{
    vector_free(&leaks->objects);
    vector_free(&leaks->classes);
}
