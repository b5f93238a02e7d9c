/*
 * list-heap CORE prints each object's address and type, and under it a line for each reference: a
 * letter (exact, borrowed or inferred), its target, and the name of its field if it has one.
 * The pointers in an object's native blocks count as its own.
 */
#include "heap/create.h"
#include "heap/graph/graph.h"
#include "heap/graph/references.h"
#include "object/create.h"

#include <stdio.h>

static bool print_reference(struct reference_visitor *visitor, const struct reference *reference)
{
    const char *sort = reference_is_counted(reference) ? "e" : "b";
    const char *name = reference->kind == REFERENCE_CHILD ? reference->child->name : NULL;
    if (reference->kind == REFERENCE_TYPE)
        name = "__class__";
    if (reference->kind == REFERENCE_INFERRED) {
        if (!object_set_has(visitor->worker->heap->objects, reference->target))
            return true;
        sort = "i";
    }
    printf("\t%s\t%" PRIu64 "\t%s\n", sort, reference->target, name ? name : "");
    return true;
}

static bool print_native_references(const struct graph *graph, object_id owner)
{
    CLEANUP(vector_free) id_list holders = {0};
    CLEANUP(address_map_free) struct address_map seen = {0};
    if (!vector_push(&holders, owner))
        return false;
    while (holders.count) {
        object_id holder = holders.items[--holders.count];
        native_for_each_pointer(pointer, graph->native, holder)
        {
            const struct native_block *block = graph_block(graph, pointer->target);
            if (pointer->target && !block)
                printf("\ti\t%" PRIu64 "\t\n", graph_address(graph, pointer->target));
            if (block && block->owner == owner && !address_map_get(&seen, pointer->target) &&
                !(address_map_put(&seen, pointer->target, &seen) &&
                  vector_push(&holders, pointer->target)))
                return false;
        }
    }
    return true;
}

static bool print_object(struct worker *worker, const struct heap_object *found, void *context)
{
    const struct graph *graph = context;
    struct refcount refcount = refcount_of(worker->python, (struct view){.bytes = found->header});
    printf("%" PRIu64 "\t%s\t%d\n", found->object.address, found->object.type->c_name,
           refcount.deferred ? 0 : graph->surplus[found->id]);
    return references_visit(found,
                            &(struct reference_visitor){print_reference, worker, NULL, false}) &&
           print_native_references(graph, found->id);
}

int main(int count, char **arguments)
{
    struct target *target =
        count == 2 ? target_open_core(arguments[1], &(struct target_options){0}) : NULL;
    struct layout *layout = target ? layout_create(target, NULL) : NULL;
    struct python *python = layout ? python_create(target, layout) : NULL;
    struct heap *heap = python ? heap_create(python) : NULL;
    struct graph *graph = heap ? graph_create(heap) : NULL;
    bool listed = graph != NULL;
    for (size_t i = 0; listed && i < heap->objects->tiles.count; i++)
        listed = heap_visit_tile(heap->workers, i, print_object, graph);
    if (!listed)
        fprintf(stderr, "%s\n", error_last()->message);
    graph_destroy(graph);
    heap_destroy(heap);
    python_destroy(python);
    layout_destroy(layout);
    target_destroy(target);
    return !listed;
}
