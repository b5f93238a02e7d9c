#include "heap/holders/cycles.h"

#include "heap/declared_word.h"
#include "heap/graph/frozen.h"
#include "heap/graph/graph_walk.h"
#include "object/children.h"
#include "object/class.h"
#include "target/modules/module.h"

/* The kinds of edge that lead to an object from other unreachable objects. */
enum {
    HELD_EXACTLY = 1 << 0,
    HELD_BY_INFERRED = 1 << 1,
    HELD_BY_BACK_POINTER = 1 << 2,
    IS_ON_A_CYCLE = 1 << 3,
};

struct cycle_check {
    const struct graph *graph;
    struct python *python;
    const uint32_t *component; /* by id */
    uint8_t *marks;            /* by id */
    struct frozen frozen;
    struct survivor survivor; /* of the current component */
    struct survivor fields;   /* the obstacle if a C field is on the cycle */
};

static void cycle_check_free(struct cycle_check *check)
{
    free(check->marks);
    frozen_free(&check->frozen);
}

static void mark_targets(struct cycle_check *check, object_id holder)
{
    const struct digraph *links = &check->graph->links;
    digraph_for_each_edge (at, links, holder) {
        uint32_t edge = links->edges[at];
        object_id target = edge_target(edge);
        if (!check->component[target])
            continue;
        check->marks[target] |= edge_is_back_pointer(edge) ? HELD_BY_BACK_POINTER
                                : edge & EDGE_INFERRED     ? HELD_BY_INFERRED
                                                           : HELD_EXACTLY;
        if (check->component[target] == check->component[holder])
            check->marks[target] |= IS_ON_A_CYCLE;
    }
}

static void consider(struct cycle_check *check, struct survivor survivor)
{
    if (survivor.obstacle > check->survivor.obstacle)
        check->survivor = survivor;
}

/* A class written in Python traverses its own fields, and leaves the others to its C base. */
static const struct type *c_base_of(struct python *python, const struct type *type)
{
    while (type->base && !type_is_from_c(python, type))
        type = type->base;
    return type;
}

/* A subclass in Python calls its base's tp_traverse even if the base lacks Py_TPFLAGS_HAVE_GC. */
static enum obstacle obstacle_in_fields(struct python *python, const struct type *type,
                                        const struct type *base)
{
    address_t traverse = view_get(base->view, python->layout->type_tables.traverse);
    /* Modules/_functoolsmodule.c: the cache traverses its links' fields as its own. */
    if (!base->base || base->kind_id == KIND_LRU_LINK)
        return OBSTACLE_NONE;
    if (!traverse || !(type->flags & TYPE_FLAG_GC))
        return OBSTACLE_NO_TRAVERSE;
    return base == base->kind_type ||
                   target_module_at(python->target, traverse) == python->layout->interpreter
               ? OBSTACLE_NONE
               : OBSTACLE_OWN_TRAVERSE;
}

/* The class, and the __dict__ and slots that a Python subclass adds, are not C fields. */
static bool is_c_field(const struct type *base, struct object holder,
                       const struct reference *reference)
{
    if (holder.type == base || reference->kind == REFERENCE_INFERRED)
        return true;
    if (reference->kind == REFERENCE_TYPE)
        return false;
    return reference->child->via != VIA_ATTRIBUTE ||
           reference->location - holder.address < base->basicsize;
}

static bool check_edge(void *context, const struct heap_object *holder,
                       const struct reference *reference, object_id target)
{
    struct cycle_check *check = context;
    check->fields.next = target;
    if (check->component[target] == check->component[holder->id] &&
        is_c_field(check->fields.type, holder->object, reference) &&
        (check->fields.obstacle == OBSTACLE_NO_TRAVERSE || reference->kind != REFERENCE_INFERRED))
        consider(check, check->fields);
    return true;
}

/* Modules/gcmodule.c moves such a cycle to gc.garbage. */
static bool has_legacy_finalizer(struct python *python, struct object object)
{
    struct special method;
    if (object.type->kind_id == KIND_CLASSIC_INSTANCE)
        return class_find_special(python, object, "__del__", &method) && method.method.address;
    return declared_word(python, python->layout->type.shape, object.type->address, "tp_del");
}

static enum obstacle obstacle_in_count(const struct cycle_check *check,
                                       const struct heap_object *found)
{
    unsigned marks = check->marks[found->id];
    if (marks & HELD_BY_BACK_POINTER)
        return OBSTACLE_BACK_POINTER;
    if (marks & HELD_BY_INFERRED)
        return OBSTACLE_INFERRED;
    return !marks || check->graph->surplus[found->id] ||
                   heap_refcount(check->python, found).deferred ||
                   heap_is_static(check->graph->heap, found->object.address)
               ? OBSTACLE_UNSEEN_COUNT
               : OBSTACLE_NONE;
}

static bool check_object(struct cycle_check *check, object_id id)
{
    struct python *python = check->python;
    struct heap_object found;
    if (graph_is_block(check->graph, id))
        return true;
    if (!heap_object_by_id(check->graph->heap, id, &found))
        return false;
    consider(check, (struct survivor){.id = id, .obstacle = obstacle_in_count(check, &found)});
    if (!(check->marks[id] & IS_ON_A_CYCLE))
        return true;
    if (frozen_has(&check->frozen, &found))
        consider(check, (struct survivor){.id = id, .obstacle = OBSTACLE_FROZEN});
    if (has_legacy_finalizer(python, found.object))
        consider(check, (struct survivor){
                            .id = id, .obstacle = OBSTACLE_FINALIZER, .type = found.object.type});
    const struct type *base = c_base_of(python, found.object.type);
    check->fields = (struct survivor){
        .id = id, .obstacle = obstacle_in_fields(python, found.object.type, base), .type = base};
    return check->fields.obstacle <= check->survivor.obstacle ||
           graph_walk_edges(check->graph, &found, check_edge, check);
}

static enum root_kind kind_of(const struct cycle_check *check, bool is_alone)
{
    const struct survivor *survivor = &check->survivor;
    bool only_points_back = is_alone && check->marks[survivor->id] & HELD_BY_BACK_POINTER;
    switch (survivor->obstacle) {
    case OBSTACLE_NO_TRAVERSE:
        return only_points_back ? ROOT_UNKNOWN : ROOT_UNCOLLECTABLE;
    case OBSTACLE_FROZEN:
        return ROOT_UNCOLLECTABLE;
    case OBSTACLE_FINALIZER:
        /* In Python 2 a generator is uncollectable only if suspended in a `try` or a `with`. */
        return survivor->type->kind_id == KIND_GENERATOR ? ROOT_UNKNOWN : ROOT_UNCOLLECTABLE;
    default:
        return only_points_back ? ROOT_C : ROOT_UNKNOWN;
    }
}

bool cycles_find(const struct graph *graph, const uint32_t *reached, struct cycles *cycles)
{
    const id_list *order = &cycles->components.order;
    CLEANUP(cycle_check_free)
    struct cycle_check check = {.graph = graph, .python = graph->heap->python};
    if (!components_find(&graph->links, reached, &cycles->components) ||
        !frozen_find(graph->heap, &check.frozen) ||
        !(check.marks = sparse_array(graph->links.count, sizeof *check.marks)))
        return false;
    check.component = cycles->components.number;
    vector_for_each (id, order)
        mark_targets(&check, *id);
    for (size_t end = order->count, at = end; end; end = at) {
        check.survivor = (struct survivor){0};
        uint32_t component = check.component[order->items[end - 1]];
        size_t object_count = 0;
        for (; at && check.component[order->items[at - 1]] == component; at--) {
            object_count += !graph_is_block(graph, order->items[at - 1]);
            if (!check_object(&check, order->items[at - 1]))
                return false;
        }
        check.survivor.kind = kind_of(&check, object_count == 1);
        if (check.survivor.obstacle && !vector_push(&cycles->survivors, check.survivor))
            return false;
    }
    return true;
}

void cycles_free(struct cycles *cycles)
{
    components_free(&cycles->components);
    vector_free(&cycles->survivors);
}

/* A breadth-first search that ends at `id`. `holder` is by id. */
static bool search_back(const struct graph *graph, const uint32_t *component, object_id id,
                        object_id next, object_id *holder)
{
    CLEANUP(vector_free) id_list pending = {0};
    if (next)
        holder[next] = id;
    if (!vector_push(&pending, next ? next : id))
        return false;
    for (size_t i = 0; i < pending.count && !holder[id]; i++) {
        digraph_for_each_edge (at, &graph->links, pending.items[i]) {
            object_id target = edge_target(graph->links.edges[at]);
            if (component[target] != component[id] || holder[target])
                continue;
            holder[target] = pending.items[i];
            if (!vector_push(&pending, target))
                return false;
        }
    }
    return true;
}

bool cycles_trace(const struct graph *graph, const struct cycles *cycles, object_id id,
                  object_id next, id_list *chain)
{
    CLEANUP(free_pointer)
    object_id *holder = sparse_array(graph->links.count, sizeof *holder);
    if (!holder || !search_back(graph, cycles->components.number, id, next, holder))
        return false;
    for (object_id at = id; holder[id] && (at != id || !chain->count); at = holder[at]) {
        if (!vector_push(chain, at))
            return false;
    }
    return true;
}
