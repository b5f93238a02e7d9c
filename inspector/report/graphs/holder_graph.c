/* Draws paths to objects, and referrers. An arrow leads from a holder to what it holds. */
#include "heap/graph/referrers.h"
#include "heap/holders/labels.h"
#include "heap/holders/merged_paths.h"
#include "heap/holders/route.h"
#include "object/text/repr.h"
#include "report/graphs/drawing.h"
#include "report/units.h"

#include <stdio.h>

enum {
    STEPS_AT_EACH_END = 12, /* of a path that is too long to draw */
    MAX_PATHS = 200,
};

struct holder_graph {
    struct drawing *drawing;
    struct labeler labeler;
    struct heap *heap;
    struct shortest_paths shortest;
    struct merged_paths merged_paths; /* empty unless a node is a group of objects */
};

static void state_free(struct holder_graph *state)
{

    labeler_free(&state->labeler);
    shortest_paths_free(&state->shortest);
    merged_paths_free(&state->merged_paths);
}

static bool state_start(struct holder_graph *state, struct drawing *drawing, struct heap *heap)
{
    state->drawing = drawing;
    state->heap = heap;
    return labeler_start(&state->labeler, heap, drawing->shows_values);
}

static bool state_start_paths(struct holder_graph *state, struct drawing *drawing,
                              const struct graph *graph, const id_list *ends)
{
    state->drawing = drawing;
    state->heap = graph->heap;
    return labeler_start_for_graph(&state->labeler, graph, drawing->shows_values) &&
           shortest_paths_find(graph, ends, &state->shortest);
}

/* Returns the name of an object's class, or of the block at an address that has no type. */
static const char *title_of(const struct holder_graph *state, struct object object)
{
    const struct native *native = state->labeler.native;
    return object.type ? repr_class_name(state->heap->python, object)
                       : native_name(native, native_block_at(native, object.address))->text;
}

static bool begin_about(struct holder_graph *state, enum dot_direction direction,
                        const char *question, struct object object)
{
    SCOPED_TEXT(caption);
    text_printf(&caption, "%s the %s at " ADDRESS, question, title_of(state, object),
                object.address);
    dot_begin(&state->drawing->dot, direction, text_string(&caption));
    return text_check(&caption);
}

/* Without a footnote of its own, the node is this one object: it gets its address and value. */
static bool draw_object(struct holder_graph *state, struct object object, struct dot_node node)
{
    SCOPED_TEXT(detail);
    SCOPED_TEXT(place);
    if (drawing_has(state->drawing, node.id))
        return true;
    if (!node.footnote) {
        if (!label_append_name(&state->labeler, object, &detail) ||
            !label_append_value(&state->labeler, object, &detail))
            return false;
        text_printf(&place, ADDRESS, object.address);
        node.detail = node.detail ? node.detail : text_string(&detail);
        node.footnote = text_string(&place);
    }
    node.title = title_of(state, object);
    return text_check(&detail) && text_check(&place) && drawing_add(state->drawing, &node);
}

static bool draw_reference(struct holder_graph *state, uint64_t from, uint64_t to,
                           const struct label *label)
{
    SCOPED_TEXT(text);
    bool is_inferred = label->kind == LABEL_INFERRED;
    label_append(label, &text);
    text_append(&text, is_inferred ? " inferred" : "");
    dot_edge(&state->drawing->dot, from, to, is_inferred ? DOT_DASHED : DOT_SOLID,
             text_string(&text));
    return text_check(&text);
}

static bool draw_root(struct holder_graph *state, const struct root *root, uint64_t node)
{
    uint64_t id = 0;
    if (!drawing_remark(state->drawing, &id, "%s",
                        root->name ? root->name : label_roots(root->kind)))
        return false;
    dot_edge(&state->drawing->dot, id, node, DOT_SOLID, "");
    return true;
}

static uint64_t node_of(const struct holder_graph *state, object_id id)
{
    return state->merged_paths.by_id ? state->merged_paths.by_id[id]
                                     : graph_address(state->shortest.graph, id);
}

static const struct merged_path *merged_path_of(const struct holder_graph *state, object_id id)
{
    return state->merged_paths.by_id ? &state->merged_paths.all.items[state->merged_paths.by_id[id]]
                                     : NULL;
}

/* `is_many` says that the node represents all objects that an earlier "[*]" leads to. */
static bool draw_step(struct holder_graph *state, object_id id, enum dot_role role, bool is_many)
{
    const struct merged_path *merged = merged_path_of(state, id);
    struct heap_object found;
    if (!graph_open_node(state->shortest.graph, id, &found))
        return false;
    address_t address = found.object.address;
    struct dot_node node = {
        .id = node_of(state, id), .role = role, .footnote = is_many ? "" : NULL};
    char count[sizeof(struct figure) + sizeof " instances"];
    char example[sizeof "such as 0x" + 2 * sizeof address];
    if (merged && merged->count) {
        snprintf(count, sizeof count, "%s instance%s", units_count(merged->count).text,
                 merged->count == 1 ? "" : "s");
        snprintf(example, sizeof example, "such as " ADDRESS, address);
        node.role = DOT_SUBJECT;
        node.detail = count;
        node.footnote = merged->count > 1 ? example : NULL;
    }
    return draw_object(state, found.object, node);
}

static bool draw_link(struct holder_graph *state, object_id holder_id, object_id id, uint64_t from)
{
    const struct merged_path *merged = merged_path_of(state, id);
    struct link link = {.target = graph_address(state->shortest.graph, id)};
    struct heap_object holder;
    struct label label;
    if (!graph_open_node(state->shortest.graph, holder_id, &holder) ||
        !route_find_link(state->shortest.graph, &holder, &link) ||
        !label_reference(&state->labeler, &holder, &link.reference, &label))
        return false;
    if (merged && merged->varies)
        label_generalize(&label);
    if (merged && merged->repeats)
        dot_edge(&state->drawing->dot, node_of(state, id), node_of(state, id), DOT_DOTTED,
                 "and so on");
    return draw_reference(state, from, node_of(state, id), &label);
}

/* Lists the steps from the root on. A __dict__ on the way is left out, as in the text. */
static bool list_steps(const struct holder_graph *state, object_id end, id_list *steps)
{
    const object_id *holder = state->shortest.holder;
    for (object_id id = end;; id = holder[id]) {
        bool is_namespace = id != end && state->labeler.owners[id] == holder[id];
        if (!is_namespace && !vector_push(steps, id))
            return false;
        if (holder[id] == id)
            break;
    }
    for (size_t i = 0, j = steps->count - 1; i < j; i++, j--) {
        object_id last = steps->items[j];
        steps->items[j] = steps->items[i];
        steps->items[i] = last;
    }
    return true;
}

static bool draw_start(struct holder_graph *state, object_id id, bool is_end, bool is_many)
{
    struct root root = shortest_paths_root(&state->shortest, id);
    return drawing_has(state->drawing, node_of(state, id)) ||
           (draw_step(state, id, is_end ? DOT_SUBJECT : DOT_ROOT, is_many) &&
            (root.kind == ROOT_MODULE || draw_root(state, &root, node_of(state, id))));
}

static bool draw_path(struct holder_graph *state, object_id end)
{
    struct drawing *drawing = state->drawing;
    CLEANUP(vector_free) id_list steps = {0};
    if (!list_steps(state, end, &steps))
        return false;
    const struct merged_path *merged = merged_path_of(state, steps.items[0]);
    bool is_many = merged && merged->varies;
    if (!draw_start(state, steps.items[0], steps.count == 1, is_many))
        return false;
    for (size_t i = 1; i < steps.count; i++) {
        uint64_t from = node_of(state, steps.items[i - 1]);
        if (!merged && i == STEPS_AT_EACH_END && steps.count > 2 * (size_t)STEPS_AT_EACH_END + 1) {
            uint64_t before = from;
            i = steps.count - STEPS_AT_EACH_END;
            if (!drawing_remark(drawing, &from, "%s more objects",
                                units_count((int64_t)i - STEPS_AT_EACH_END).text))
                return false;
            dot_edge(&drawing->dot, before, from, DOT_DOTTED, "");
        }
        object_id id = steps.items[i];
        merged = merged_path_of(state, id);
        is_many |= merged && (merged->varies || merged->repeats);
        if (!drawing_has(drawing, node_of(state, id)) &&
            !(draw_step(state, id, id == end ? DOT_SUBJECT : DOT_PLAIN, is_many) &&
              draw_link(state, state->shortest.holder[id], id, from)))
            return false;
    }
    return true;
}

/* Draws the remaining steps of the cycle on which the path to `end` starts. */
static bool draw_cycle(struct holder_graph *state, object_id end)
{
    const object_id *holders = state->shortest.holder;
    CLEANUP(vector_free) id_list chain = {0};
    object_id from = end;
    while (holders[from] != from)
        from = holders[from];
    if (state->shortest.cycles.components.number &&
        !shortest_paths_trace_cycle(&state->shortest, from, &chain))
        return false;
    if (chain.count > 2 * (size_t)STEPS_AT_EACH_END) {
        dot_edge(&state->drawing->dot, node_of(state, from), node_of(state, from), DOT_DOTTED,
                 "a long cycle");
        return true;
    }
    for (object_id holder = from; chain.count;) {
        object_id id = chain.items[--chain.count];
        bool is_drawn = drawing_has(state->drawing, node_of(state, id));
        if (is_drawn || state->labeler.owners[id] != holder) {
            if (!(is_drawn && chain.count && holders[id] == holder) &&
                !(draw_step(state, id, DOT_PLAIN, false) &&
                  draw_link(state, holder, id, node_of(state, from))))
                return false;
            from = id;
        }
        holder = id;
    }
    return true;
}

bool draw_object_paths(struct drawing *drawing, struct graph *graph, object_id id)
{
    CLEANUP(state_free) struct holder_graph state = {0};
    struct heap_object found;
    return state_start_paths(&state, drawing, graph, &(id_list){&id, 1, 1}) &&
           graph_open_node(graph, id, &found) &&
           begin_about(&state, DOT_DOWN, "What keeps alive", found.object) &&
           draw_path(&state, id) && draw_cycle(&state, id);
}

bool draw_instance_paths(struct drawing *drawing, struct graph *graph, const struct class *class,
                         id_list *instances)
{
    CLEANUP(state_free) struct holder_graph state = {0};
    SCOPED_TEXT(caption);
    if (!state_start_paths(&state, drawing, graph, instances) ||
        !merged_paths_make(&state.shortest, instances, &state.merged_paths))
        return false;
    text_printf(&caption, "What keeps alive %s instance%s of %s",
                units_count((int64_t)instances->count).text, instances->count == 1 ? "" : "s",
                class_name(drawing->python, class));
    dot_begin(&drawing->dot, DOT_DOWN, text_string(&caption));

    int64_t others = 0;
    uint64_t remark = 0;
    for (size_t i = 0; i < state.merged_paths.with_count.count; i++) {
        const struct merged_path *merged = &state.merged_paths.with_count.items[i];
        if (i < min_u64(drawing->limit, MAX_PATHS) && !draw_path(&state, merged->example))
            return false;
        others += drawing_has(drawing, node_of(&state, merged->example)) ? 0 : merged->count;
    }
    return text_check(&caption) &&
           (!others ||
            drawing_remark(drawing, &remark, "%s through rarer paths", units_count(others).text));
}

/* An attribute is drawn as its object's, whether or not this build keeps it in a dict. */
static bool draw_referrer(void *context, const struct referrer *referrer)
{
    struct holder_graph *state = context;
    struct heap_object holder = {.id = object_set_id(state->heap->objects, referrer->holder)};
    struct label label;
    if (!heap_object_open(state->heap->workers, referrer->holder, &holder) ||
        !label_reference(&state->labeler, &holder, &referrer->reference, &label))
        return false;
    address_t from =
        referrer->owner && label.kind == LABEL_ATTRIBUTE ? referrer->owner : referrer->holder;
    struct object object;
    return object_open(state->heap->python, from, &object) &&
           draw_object(state, object, (struct dot_node){.id = from}) &&
           draw_reference(state, from, referrer->reference.target, &label);
}

bool draw_referrer_graph(struct drawing *drawing, struct heap *heap, struct object object)
{
    CLEANUP(state_free) struct holder_graph state = {0};
    CLEANUP(referrers_free) struct referrers referrers = {0};
    CLEANUP(vector_free) root_list roots = {0};
    if (!state_start(&state, drawing, heap) || !referrers_find(heap, object.address, &referrers) ||
        !roots_list(heap, &roots) || !begin_about(&state, DOT_RIGHT, "Who points at", object) ||
        !draw_object(&state, object, (struct dot_node){.id = object.address, .role = DOT_SUBJECT}))
        return false;
    size_t shown = min_u64(referrers.count, drawing->limit);
    if (!referrers_visit(&referrers, shown, draw_referrer, &state))
        return false;
    vector_for_each (root, &roots) {
        if (root->object == object.address && root->kind != ROOT_MODULE &&
            !draw_root(&state, root, object.address))
            return false;
    }
    if (shown < referrers.count) {
        uint64_t rest = 0;
        if (!drawing_remark(drawing, &rest, "%s more references",
                            units_count((int64_t)(referrers.count - shown)).text))
            return false;
        dot_edge(&drawing->dot, rest, object.address, DOT_DOTTED, "");
    }
    return true;
}
