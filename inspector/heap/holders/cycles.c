#include "heap/holders/cycles.h"

#include "heap/graph/frozen.h"
#include "heap/holders/graph_walk.h"
#include "object/children.h"
#include "object/class.h"
#include "target/modules/module.h"

/* What leads to an object from the others that no root reaches. */
enum {
    HELD_EXACTLY = 1 << 0,
    HELD_BY_INFERRED = 1 << 1,
    HELD_BY_BACK_POINTER = 1 << 2,
    IS_ON_A_CYCLE = 1 << 3,
};

struct review {
    const struct graph *graph;
    struct python *python;
    const uint32_t *component; /* by id */
    uint8_t *marks;            /* by id */
    struct frozen frozen;
    struct survivor survivor; /* of the component at hand */
    struct survivor fields;   /* what an edge in the C fields of the object at hand would be */
};

static void review_free(struct review *review)
{
    free(review->marks);
    frozen_free(&review->frozen);
}

static void mark_targets(struct review *review, object_id holder)
{
    const struct digraph *links = &review->graph->links;
    digraph_for_each_edge (at, links, holder) {
        uint32_t edge = links->edges[at];
        object_id target = edge_target(edge);
        if (!review->component[target])
            continue;
        review->marks[target] |= edge_is_back_pointer(edge) ? HELD_BY_BACK_POINTER
                                 : edge & EDGE_INFERRED     ? HELD_BY_INFERRED
                                                            : HELD_EXACTLY;
        if (review->component[target] == review->component[holder])
            review->marks[target] |= IS_ON_A_CYCLE;
    }
}

static void consider(struct review *review, struct survivor survivor)
{
    if (survivor.obstacle > review->survivor.obstacle)
        review->survivor = survivor;
}

/* A class that Python made traverses its own fields, and leaves the others to its base. */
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

/* As against the class, the __dict__ and the slots that a subclass in Python adds. */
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

static bool review_edge(void *context, const struct heap_object *holder,
                        const struct reference *reference, object_id target)
{
    struct review *review = context;
    review->fields.next = target;
    if (review->component[target] == review->component[holder->id] &&
        is_c_field(review->fields.type, holder->object, reference) &&
        (review->fields.obstacle == OBSTACLE_NO_TRAVERSE || reference->kind != REFERENCE_INFERRED))
        consider(review, review->fields);
    return true;
}

/* Modules/gcmodule.c moves such a cycle to gc.garbage. */
static bool has_legacy_finalizer(struct python *python, struct object object)
{
    struct special method;
    struct c_member slot;
    if (object.type->kind_id == KIND_CLASSIC_INSTANCE)
        return class_find_special(python, object, "__del__", &method) && method.method.address;
    const struct c_struct *declaration = python->layout->type.shape.declaration;
    return struct_follow(declaration, "tp_del", strlen("tp_del"), &slot) == PATH_FOUND &&
           load_word(object.type->view.bytes + slot.offset);
}

static enum obstacle obstacle_in_count(const struct review *review, const struct heap_object *found)
{
    unsigned marks = review->marks[found->id];
    if (marks & HELD_BY_BACK_POINTER)
        return OBSTACLE_BACK_POINTER;
    if (marks & HELD_BY_INFERRED)
        return OBSTACLE_INFERRED;
    return !marks || review->graph->surplus[found->id] ||
                   refcount_of(review->python, (struct view){.bytes = found->header}).deferred ||
                   heap_is_static(review->graph->heap, found->object.address)
               ? OBSTACLE_UNSEEN_COUNT
               : OBSTACLE_NONE;
}

static bool review_object(struct review *review, object_id id)
{
    struct python *python = review->python;
    struct heap_object found;
    if (!heap_object_by_id(review->graph->heap, id, &found))
        return false;
    consider(review, (struct survivor){.id = id, .obstacle = obstacle_in_count(review, &found)});
    if (!(review->marks[id] & IS_ON_A_CYCLE))
        return true;
    if (frozen_has(&review->frozen, &found))
        consider(review, (struct survivor){.id = id, .obstacle = OBSTACLE_FROZEN});
    if (has_legacy_finalizer(python, found.object))
        consider(review, (struct survivor){
                             .id = id, .obstacle = OBSTACLE_FINALIZER, .type = found.object.type});
    const struct type *base = c_base_of(python, found.object.type);
    review->fields = (struct survivor){
        .id = id, .obstacle = obstacle_in_fields(python, found.object.type, base), .type = base};
    return review->fields.obstacle <= review->survivor.obstacle ||
           graph_walk_edges(review->graph, &found, review_edge, review);
}

static enum root_kind kind_of(const struct review *review, bool is_alone)
{
    const struct survivor *survivor = &review->survivor;
    bool only_points_back = is_alone && review->marks[survivor->id] & HELD_BY_BACK_POINTER;
    switch (survivor->obstacle) {
    case OBSTACLE_NO_TRAVERSE:
        return only_points_back ? ROOT_UNKNOWN : ROOT_UNCOLLECTABLE;
    case OBSTACLE_FROZEN:
        return ROOT_UNCOLLECTABLE;
    case OBSTACLE_FINALIZER:
        /* Python 2 spares a generator only while it is suspended in a `try` or a `with`. */
        return survivor->type->kind_id == KIND_GENERATOR ? ROOT_UNKNOWN : ROOT_UNCOLLECTABLE;
    default:
        return only_points_back ? ROOT_C : ROOT_UNKNOWN;
    }
}

bool cycles_find(const struct graph *graph, const uint32_t *reached, struct cycles *cycles)
{
    const id_list *order = &cycles->components.order;
    CLEANUP(review_free) struct review review = {.graph = graph, .python = graph->heap->python};
    if (!components_find(&graph->links, reached, &cycles->components) ||
        !frozen_find(graph->heap, &review.frozen))
        return false;
    if (!(review.marks = calloc((size_t)graph->links.count + 1, sizeof *review.marks)))
        return fail_no_memory();
    review.component = cycles->components.number;
    vector_for_each (id, order)
        mark_targets(&review, *id);
    for (size_t end = order->count, at = end; end; end = at) {
        review.survivor = (struct survivor){0};
        uint32_t component = review.component[order->items[end - 1]];
        for (; at && review.component[order->items[at - 1]] == component; at--) {
            if (!review_object(&review, order->items[at - 1]))
                return false;
        }
        review.survivor.kind = kind_of(&review, end - at == 1);
        if (review.survivor.obstacle && !vector_push(&cycles->survivors, review.survivor))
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
    object_id *holder = calloc((size_t)graph->links.count + 1, sizeof *holder);
    if (!(holder || fail_no_memory()) ||
        !search_back(graph, cycles->components.number, id, next, holder))
        return false;
    for (object_id at = id; holder[id] && (at != id || !chain->count); at = holder[at]) {
        if (!vector_push(chain, at))
            return false;
    }
    return true;
}
