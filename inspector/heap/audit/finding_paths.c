#include "heap/audit/finding_paths.h"

#include "heap/holders/route.h"
#include "object/frames/code.h"
#include "object/string.h"

bool finding_path_to_faulty(const struct shortest_paths *shortest, const struct finding *finding,
                            struct object_path *path)
{
    return finding_path_to_object(shortest, finding->address, path) &&
           (path->expression.length || !finding->witnesses.count ||
            finding_path_through_witness(shortest, finding->witnesses.items, path));
}

void object_path_free(struct object_path *path)
{
    text_free(&path->via);
    text_free(&path->expression);
}

static bool want(const struct heap *heap, address_t address, id_list *wanted)
{
    object_id id = object_set_id(heap->objects, address);
    return !id || vector_push(wanted, id);
}

/* Hides the edges of objects with a false size, which lie past their end. A second call undoes it.
 */
static void swap_false_edges(struct graph *graph, const struct audit *audit, uint32_t *firsts)
{
    for (size_t i = 0; i < audit->findings.count; i++) {
        const struct finding *finding = &audit->findings.items[i];
        object_id id = object_set_id(graph->heap->objects, finding->address);
        if (finding->kind != FINDING_BAD_SIZE)
            continue;
        uint32_t first = graph->links.first[id];
        graph->links.first[id] = firsts[i];
        firsts[i] = first;
    }
}

bool finding_paths_find(struct graph *graph, const struct audit *audit,
                        struct shortest_paths *shortest)
{
    CLEANUP(vector_free) id_list wanted = {0};
    vector_for_each (finding, &audit->findings) {
        if (!want(graph->heap, finding->address, &wanted) ||
            !want(graph->heap, finding->neighbour.object, &wanted))
            return false;
        for (size_t i = 0; i < min_u64(finding->witnesses.count, MAX_WITNESS_PATHS); i++) {
            if (!want(graph->heap, finding->witnesses.items[i].referrer.holder, &wanted))
                return false;
        }
    }
    uint32_t firsts[MAX_FINDINGS] = {0};
    swap_false_edges(graph, audit, firsts);
    bool found = shortest_paths_find(graph, &wanted, shortest);
    swap_false_edges(graph, audit, firsts);
    return found;
}

/* Leaves the route empty where the index lacks the object, or damage hides the path. */
static bool find_route(const struct shortest_paths *shortest, address_t address,
                       struct route *route)
{
    object_id id = object_set_id(shortest->graph->heap->objects, address);
    if (!id || route_make(shortest, id, route))
        return true;
    route->steps.count = 0;
    return error_is_damage();
}

bool finding_path_to_object(const struct shortest_paths *shortest, address_t address,
                            struct object_path *path)
{
    CLEANUP(route_free) struct route route = {0};
    if (!find_route(shortest, address, &route))
        return false;
    route_append_expression(&route, &path->expression);
    path->is_inferred = route.is_inferred;
    if (route.steps.count > 1) {
        const struct step *last = &route.steps.items[route.steps.count - 1];
        const struct step *holder = last - 1;
        while (holder > route.steps.items && holder->block)
            holder--;
        path->holder = holder->block ? 0 : holder->object;
        while (holder++ < last)
            text_append(&path->via, holder->via.text);
    }
    return true;
}

/* Before 3.11 a running frame is an object too. Returns NULL unless exactly one variable fits. */
static const char *name_as_variable(const struct graph *graph, const struct referrer *referrer)
{
    SCOPED_TEXT(name);
    const char *found = NULL;
    unsigned count = 0;
    if (referrer->child.via != VIA_LOCAL || !frames_are_objects(graph->heap->python->layout) ||
        !string_append(graph->heap->python, referrer->child.key, &name))
        return NULL;
    vector_for_each (root, &graph->roots) {
        if (root->kind == ROOT_LOCAL && root->object == referrer->reference.target &&
            text_equals(&name, strrchr(root->name, ':') + 1)) {
            found = root->name;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

/* An attribute is shown as its object's, whether or not this build keeps it in a dict. */
bool finding_path_through_witness(const struct shortest_paths *shortest,
                                  const struct witness *witness, struct object_path *path)
{
    struct python *python = shortest->graph->heap->python;
    CLEANUP(route_free) struct route route = {0};
    struct reference reference = witness->referrer.reference;
    struct object holder;
    struct reference_name via;
    const char *variable = witness->variable
                               ? witness->variable
                               : name_as_variable(shortest->graph, &witness->referrer);
    if (variable) {
        text_append(&path->expression, variable);
        return true;
    }
    reference.child = &witness->referrer.child;
    path->holder = witness->referrer.holder;
    if (!object_open(python, path->holder, &holder) ||
        !find_route(shortest, holder.address, &route) ||
        !reference_name_make(python, holder, &reference, &route.arena, &via))
        return false;
    if (via.name && route.steps.count > 1 &&
        strcmp(route.steps.items[route.steps.count - 1].via.text, ".__dict__") == 0) {
        path->holder = route.steps.items[--route.steps.count - 1].object;
        via.text = via.name;
    }
    route_append_expression(&route, &path->expression);
    path->is_inferred = route.is_inferred || reference.kind == REFERENCE_INFERRED;
    if (!route.steps.count)
        text_printf(&path->expression, ADDRESS, holder.address);
    text_append(&path->expression, via.text);
    text_append(&path->via, via.text);
    return true;
}
