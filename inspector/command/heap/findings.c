#include "command/heap/findings.h"

#include "command/ref.h"
#include "heap/holders/route.h"
#include "object/frames/code.h"
#include "object/string.h"
#include "report/units.h"

enum {
    WITNESSES_IN_TEXT = 8,
    WITNESSES_IN_JSON = 100,
};

static const char *const kind_names[] = {
    [FINDING_BAD_TYPE_LAYOUT] = "bad-type-layout",
    [FINDING_DANGLING_REFERENCE] = "dangling-reference",
    [FINDING_BAD_TYPE] = "bad-type",
    [FINDING_BAD_SIZE] = "bad-size",
    [FINDING_REFCOUNT_TOO_LOW] = "refcount-too-low",
    [FINDING_BROKEN_GC_LIST] = "broken-gc-list",
    [FINDING_BROKEN_FREE_LIST] = "broken-free-list",
};

/* One way to an object: all of it, and its last step. */
struct sighting {
    address_t holder; /* 0 for a root */
    struct text via;
    struct text expression;
    bool is_inferred;
};

static void sighting_free(struct sighting *sighting)
{
    text_free(&sighting->via);
    text_free(&sighting->expression);
}

static bool want(const struct heap *heap, address_t address, id_list *wanted)
{
    object_id id = object_set_id(heap->objects, address);
    return !id || vector_push(wanted, id);
}

/* What lies past an object's true end is no way to anything. A second call undoes the first. */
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

bool findings_find_paths(struct graph *graph, const struct audit *audit,
                         struct shortest_paths *shortest)
{
    CLEANUP(vector_free) id_list wanted = {0};
    vector_for_each (finding, &audit->findings) {
        if (!want(graph->heap, finding->address, &wanted) ||
            !want(graph->heap, finding->neighbour.object, &wanted))
            return false;
        for (size_t i = 0; i < min_u64(finding->witnesses.count, WITNESSES_IN_JSON); i++) {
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

/* Leaves the route empty where the index lacks the object, or damage hides the way. */
static bool find_route(const struct shortest_paths *shortest, address_t address,
                       struct route *route)
{
    object_id id = object_set_id(shortest->graph->heap->objects, address);
    if (!id || route_make(shortest, id, route))
        return true;
    route->steps.count = 0;
    return error_is_damage();
}

static bool sight_object(const struct shortest_paths *shortest, address_t address,
                         struct sighting *sighting)
{
    CLEANUP(route_free) struct route route = {0};
    if (!find_route(shortest, address, &route))
        return false;
    route_append_expression(&route, &sighting->expression);
    sighting->is_inferred = route.is_inferred;
    if (route.steps.count > 1) {
        const struct step *last = &route.steps.items[route.steps.count - 1];
        sighting->holder = last[-1].object;
        text_append(&sighting->via, last->via.text);
    }
    return true;
}

/* Before 3.11 a running frame is an object too. NULL unless just one variable can be meant. */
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
static bool sight_witness(const struct shortest_paths *shortest, const struct witness *witness,
                          struct sighting *sighting)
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
        text_append(&sighting->expression, variable);
        return true;
    }
    reference.child = &witness->referrer.child;
    sighting->holder = witness->referrer.holder;
    if (!object_open(python, sighting->holder, &holder) ||
        !find_route(shortest, holder.address, &route) ||
        !reference_name_make(python, holder, &reference, &route.arena, &via))
        return false;
    if (via.name && route.steps.count > 1 &&
        strcmp(route.steps.items[route.steps.count - 1].via.text, ".__dict__") == 0) {
        sighting->holder = route.steps.items[--route.steps.count - 1].object;
        via.text = via.name;
    }
    route_append_expression(&route, &sighting->expression);
    sighting->is_inferred = route.is_inferred || reference.kind == REFERENCE_INFERRED;
    if (!route.steps.count)
        text_printf(&sighting->expression, ADDRESS, holder.address);
    text_append(&sighting->expression, via.text);
    text_append(&sighting->via, via.text);
    return true;
}

/* What cannot be read of it is the finding itself, and leaves the answer complete. */
static bool report_object(struct request *request, const char *key, address_t address)
{
    CLEANUP(repr_free) struct repr repr = {0};
    if (!address) {
        report_null(request->report, key);
        return true;
    }
    if (!repr_make(request->python, address, REPR_BRIEF, &repr))
        return false;
    text_truncate(&repr.damage, 0);
    ref_report_made(request, key, address, &repr);
    return true;
}

static const char *string_or_null(const struct text *text)
{
    return text->length ? text_string(text) : NULL;
}

static bool report_sighting(struct request *request, const char *key,
                            const struct sighting *sighting)
{
    report_string(request->report, "via", string_or_null(&sighting->via));
    report_string(request->report, "expression", string_or_null(&sighting->expression));
    report_boolean(request->report, "inferred", sighting->is_inferred);
    return report_object(request, key, sighting->holder);
}

static void print_object(struct request *request, const char *before, address_t address)
{
    struct object object;
    if (address && object_open(request->python, address, &object))
        report_span(request->report, STYLE_FAINT, "%sthe %s at " ADDRESS, before,
                    ref_class_name(request->python, object), address);
}

static void print_sighting(struct request *request, const struct sighting *sighting)
{
    if (!sighting->expression.length)
        return;
    report_span(request->report, STYLE_PLAIN, "  held as ");
    report_span(request->report, STYLE_NAME, "%s", text_string(&sighting->expression));
    print_object(request, "    by ", sighting->holder);
    report_line(request->report, STYLE_WARNING, "%s", sighting->is_inferred ? "  inferred" : "");
}

static bool report_witnesses(struct request *request, const struct shortest_paths *shortest,
                             const struct finding *finding)
{
    struct report *report = request->report;
    size_t shown = min_u64(finding->witnesses.count,
                           report_is_json(report) ? WITNESSES_IN_JSON : WITNESSES_IN_TEXT);
    report_count(report, "referrer_count", (int64_t)finding->witness_count);
    report_begin_list(report, "referrers");
    for (size_t i = 0; i < shown; i++) {
        CLEANUP(sighting_free) struct sighting sighting = {0};
        report_begin_record(report, NULL);
        if (!sight_witness(shortest, &finding->witnesses.items[i], &sighting) ||
            !report_sighting(request, "object", &sighting))
            return false;
        report_end(report);
        print_sighting(request, &sighting);
    }
    report_end(report);
    if (shown < finding->witness_count)
        report_line(report, STYLE_FAINT, "  and in %s more places",
                    units_count((int64_t)(finding->witness_count - shown)).text);
    return true;
}

static bool report_neighbour(struct request *request, const struct shortest_paths *shortest,
                             const struct neighbour *neighbour)
{
    struct report *report = request->report;
    CLEANUP(sighting_free) struct sighting sighting = {0};
    if (!neighbour->block) {
        report_null(report, "neighbour");
        return true;
    }
    report_begin_record(report, "neighbour");
    if (!sight_object(shortest, neighbour->object, &sighting) ||
        !report_object(request, "object", neighbour->object))
        return false;
    report_address(report, "address", neighbour->block);
    report_bytes(report, "bytes", (int64_t)neighbour->size);
    report_boolean(report, "free", neighbour->is_free);
    report_boolean(report, "buffer", neighbour->is_buffer);
    report_string(report, "expression", string_or_null(&sighting.expression));
    report_boolean(report, "inferred", sighting.is_inferred);
    report_end(report);

    report_span(report, STYLE_PLAIN, "  if a neighbour overran: ");
    print_object(request, neighbour->is_buffer ? "the buffer of " : "", neighbour->object);
    if (!neighbour->object)
        report_span(report, STYLE_FAINT, "the %sblock of %" PRIu64 " bytes at " ADDRESS,
                    neighbour->is_free ? "free " : "", neighbour->size, neighbour->block);
    if (sighting.expression.length)
        report_span(report, STYLE_NAME, ", %s", text_string(&sighting.expression));
    report_line(report, STYLE_WARNING, "%s", sighting.is_inferred ? "  inferred" : "");
    return true;
}

static bool report_finding(struct request *request, const struct shortest_paths *shortest,
                           const struct finding *finding)
{
    struct report *report = request->report;
    CLEANUP(sighting_free) struct sighting sighting = {0};
    if (!sight_object(shortest, finding->address, &sighting) ||
        (!sighting.expression.length && finding->witnesses.count &&
         !sight_witness(shortest, finding->witnesses.items, &sighting)))
        return false;
    report_string(report, "kind", kind_names[finding->kind]);
    report_address(report, "address", finding->address);
    report_string(report, "message", finding->message);
    report_string(report, "former_type", finding->former_type);
    report_span(report, finding->is_doubt ? STYLE_HEADING : STYLE_WARNING, "%s",
                kind_names[finding->kind]);
    report_line(report, STYLE_PLAIN, " at " ADDRESS ": %s", finding->address, finding->message);
    if (!finding->witnesses.count)
        print_sighting(request, &sighting);
    if (!report_sighting(request, "holder", &sighting) ||
        !report_witnesses(request, shortest, finding) ||
        !report_neighbour(request, shortest, &finding->neighbour))
        return false;
    report_line_end(report);
    return true;
}

bool findings_report(struct request *request, const struct audit *audit,
                     const struct shortest_paths *shortest, bool doubts)
{
    vector_for_each (finding, &audit->findings) {
        if (finding->is_doubt != doubts || !report_begin_row(request->report))
            continue;
        if (!report_finding(request, shortest, finding))
            return false;
        report_end(request->report);
    }
    return true;
}
