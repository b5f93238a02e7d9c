/* `why --dot` and `referrers --dot`. An arrow leads from a holder to what it holds. */
#include "command/export/dot_options.h"
#include "command/export/drawing.h"
#include "command/heap/instance_filter.h"
#include "command/operand.h"
#include "command/ref.h"
#include "heap/graph/referrers.h"
#include "heap/heap_cache.h"
#include "heap/holders/labels.h"
#include "heap/holders/merged_paths.h"
#include "report/units.h"

#include <stdio.h>

enum {
    STEPS_AT_EACH_END = 12, /* of a path that is too long to draw */
    MAX_PATHS = 200,
};

struct scene {
    struct drawing drawing;
    struct labeler labeler;
    struct heap *heap;
    struct shortest_paths shortest;
    struct merged_paths merged_paths; /* for --type, where a node is a bundle and not an object */
};

static void scene_free(struct scene *scene)
{
    drawing_free(&scene->drawing);
    labeler_free(&scene->labeler);
    shortest_paths_free(&scene->shortest);
    merged_paths_free(&scene->merged_paths);
}

static bool scene_open_heap(struct scene *scene)
{
    struct request *request = scene->drawing.request;
    return (scene->heap = cached_heap(request->heap_cache)) &&
           labeler_start(&scene->labeler, scene->heap, request_flag(request, "values"));
}

static bool scene_finish(struct scene *scene)
{
    return drawing_finish(&scene->drawing) &&
           heap_report_damage(scene->drawing.request, scene->heap);
}

static bool begin_about(struct scene *scene, enum dot_direction direction, const char *question,
                        struct object object)
{
    SCOPED_TEXT(caption);
    text_printf(&caption, "%s the %s at " ADDRESS, question,
                ref_class_name(scene->heap->python, object), object.address);
    dot_begin(&scene->drawing.dot, direction, text_string(&caption));
    return text_check(&caption);
}

/* Without a footnote of its own, the node is this one object: it gets its address and value. */
static bool draw_object(struct scene *scene, address_t address, struct dot_node node)
{
    struct object object;
    SCOPED_TEXT(detail);
    SCOPED_TEXT(place);
    if (drawing_has(&scene->drawing, node.id))
        return true;
    if (!object_open(scene->heap->python, address, &object))
        return false;
    if (!node.footnote) {
        if (!label_append_name(&scene->labeler, object, &detail) ||
            !label_append_value(&scene->labeler, object, &detail))
            return false;
        text_printf(&place, ADDRESS, address);
        node.detail = node.detail ? node.detail : text_string(&detail);
        node.footnote = text_string(&place);
    }
    node.title = ref_class_name(scene->heap->python, object);
    return text_check(&detail) && text_check(&place) && drawing_add(&scene->drawing, &node);
}

static bool draw_reference(struct scene *scene, uint64_t from, uint64_t to,
                           const struct label *label)
{
    SCOPED_TEXT(text);
    bool is_inferred = label->kind == LABEL_INFERRED;
    label_append(label, &text);
    text_append(&text, is_inferred ? " inferred" : "");
    dot_edge(&scene->drawing.dot, from, to, is_inferred ? DOT_DASHED : DOT_SOLID,
             text_string(&text));
    return text_check(&text);
}

static bool draw_root(struct scene *scene, const struct root *root, uint64_t node)
{
    uint64_t id = 0;
    if (!drawing_remark(&scene->drawing, &id, "%s",
                        root->name ? root->name : label_roots(root->kind)))
        return false;
    dot_edge(&scene->drawing.dot, id, node, DOT_SOLID, "");
    return true;
}

static uint64_t node_of(const struct scene *scene, object_id id)
{
    return scene->merged_paths.by_id ? scene->merged_paths.by_id[id]
                                     : object_set_address(scene->heap->objects, id);
}

static const struct merged_path *merged_path_of(const struct scene *scene, object_id id)
{
    return scene->merged_paths.by_id ? &scene->merged_paths.all.items[scene->merged_paths.by_id[id]]
                                     : NULL;
}

/* `is_many` says that it stands for all that some "[*]" above it leads to. */
static bool draw_step(struct scene *scene, object_id id, enum dot_role role, bool is_many)
{
    const struct merged_path *merged = merged_path_of(scene, id);
    address_t address = object_set_address(scene->heap->objects, id);
    struct dot_node node = {
        .id = node_of(scene, id), .role = role, .footnote = is_many ? "" : NULL};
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
    return draw_object(scene, address, node);
}

static bool draw_link(struct scene *scene, object_id holder_id, object_id id, uint64_t from)
{
    const struct merged_path *merged = merged_path_of(scene, id);
    struct link link = {.target = object_set_address(scene->heap->objects, id)};
    struct heap_object holder;
    struct label label;
    if (!heap_object_by_id(scene->heap, holder_id, &holder) ||
        !route_find_link(scene->heap, &holder, &link) ||
        !label_reference(&scene->labeler, &holder, &link.reference, &label))
        return false;
    if (merged && merged->varies)
        label_generalize(&label);
    if (merged && merged->repeats)
        dot_edge(&scene->drawing.dot, node_of(scene, id), node_of(scene, id), DOT_DOTTED,
                 "and so on");
    return draw_reference(scene, from, node_of(scene, id), &label);
}

/* The root first. A __dict__ on the way is left out, as in the text. */
static bool list_steps(const struct scene *scene, object_id end, id_list *steps)
{
    const object_id *holder = scene->shortest.holder;
    for (object_id id = end;; id = holder[id]) {
        bool is_namespace = id != end && scene->labeler.owners[id] == holder[id];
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

static bool draw_start(struct scene *scene, object_id id, bool is_end, bool is_many)
{
    struct root root = shortest_paths_root(&scene->shortest, id);
    return drawing_has(&scene->drawing, node_of(scene, id)) ||
           (draw_step(scene, id, is_end ? DOT_SUBJECT : DOT_ROOT, is_many) &&
            (root.kind == ROOT_MODULE || draw_root(scene, &root, node_of(scene, id))));
}

static bool draw_path(struct scene *scene, object_id end)
{
    struct drawing *drawing = &scene->drawing;
    CLEANUP(vector_free) id_list steps = {0};
    if (!list_steps(scene, end, &steps))
        return false;
    const struct merged_path *merged = merged_path_of(scene, steps.items[0]);
    bool is_many = merged && merged->varies;
    if (!draw_start(scene, steps.items[0], steps.count == 1, is_many))
        return false;
    for (size_t i = 1; i < steps.count; i++) {
        uint64_t from = node_of(scene, steps.items[i - 1]);
        if (!merged && i == STEPS_AT_EACH_END && steps.count > 2 * (size_t)STEPS_AT_EACH_END + 1) {
            uint64_t before = from;
            i = steps.count - STEPS_AT_EACH_END;
            if (!drawing_remark(drawing, &from, "%s more objects",
                                units_count((int64_t)i - STEPS_AT_EACH_END).text))
                return false;
            dot_edge(&drawing->dot, before, from, DOT_DOTTED, "");
        }
        object_id id = steps.items[i];
        merged = merged_path_of(scene, id);
        is_many |= merged && (merged->varies || merged->repeats);
        if (!drawing_has(drawing, node_of(scene, id)) &&
            !(draw_step(scene, id, id == end ? DOT_SUBJECT : DOT_PLAIN, is_many) &&
              draw_link(scene, scene->shortest.holder[id], id, from)))
            return false;
    }
    return true;
}

/* Adds the steps that the path to `end` lacks, of the cycle that it starts on. */
static bool draw_cycle(struct scene *scene, object_id end)
{
    const object_id *holders = scene->shortest.holder;
    CLEANUP(vector_free) id_list chain = {0};
    object_id from = end;
    while (holders[from] != from)
        from = holders[from];
    if (scene->shortest.cycles.components.number &&
        !shortest_paths_trace_cycle(&scene->shortest, from, &chain))
        return false;
    if (chain.count > 2 * (size_t)STEPS_AT_EACH_END) {
        dot_edge(&scene->drawing.dot, node_of(scene, from), node_of(scene, from), DOT_DOTTED,
                 "a long cycle");
        return true;
    }
    for (object_id holder = from; chain.count;) {
        object_id id = chain.items[--chain.count];
        bool is_drawn = drawing_has(&scene->drawing, node_of(scene, id));
        if (is_drawn || scene->labeler.owners[id] != holder) {
            if (!(is_drawn && chain.count && holders[id] == holder) &&
                !(draw_step(scene, id, DOT_PLAIN, false) &&
                  draw_link(scene, holder, id, node_of(scene, from))))
                return false;
            from = id;
        }
        holder = id;
    }
    return true;
}

static bool draw_why_object(struct scene *scene, struct request *request)
{
    struct object object;
    struct graph *graph = NULL;
    object_id id = NO_OBJECT;
    return operand_object(request, request->arguments[0], &object) && scene_open_heap(scene) &&
           (graph = cached_graph(request->heap_cache)) && heap_find_id(scene->heap, object, &id) &&
           shortest_paths_find(graph, &(id_list){&id, 1, 1}, &scene->shortest) &&
           begin_about(scene, DOT_DOWN, "What keeps alive", object) && draw_path(scene, id) &&
           draw_cycle(scene, id);
}

static bool draw_why_type(struct scene *scene, struct request *request, const char *type)
{
    CLEANUP(vector_free) id_list wanted = {0};
    SCOPED_TEXT(caption);
    struct class class;
    struct graph *graph = NULL;
    if (!instance_filter_find(request, type, &class, &wanted) || !scene_open_heap(scene) ||
        !(graph = cached_graph(request->heap_cache)) ||
        !shortest_paths_find(graph, &wanted, &scene->shortest) ||
        !merged_paths_make(&scene->shortest, &wanted, &scene->merged_paths))
        return false;
    text_printf(&caption, "What keeps alive %s instance%s of %s",
                units_count((int64_t)wanted.count).text, wanted.count == 1 ? "" : "s",
                class_name(request->python, &class));
    dot_begin(&scene->drawing.dot, DOT_DOWN, text_string(&caption));

    uint64_t paths = min_u64(report_row_limit(request->report), MAX_PATHS);
    int64_t others = 0;
    uint64_t remark = 0;
    for (size_t i = 0; i < scene->merged_paths.with_count.count; i++) {
        const struct merged_path *merged = &scene->merged_paths.with_count.items[i];
        if (i < paths && !draw_path(scene, merged->example))
            return false;
        others += drawing_has(&scene->drawing, node_of(scene, merged->example)) ? 0 : merged->count;
    }
    return text_check(&caption) &&
           (!others || drawing_remark(&scene->drawing, &remark, "%s through rarer paths",
                                      units_count(others).text));
}

bool draw_why(struct request *request)
{
    CLEANUP(scene_free) struct scene scene = {0};
    const char *type = request_option(request, "type");
    return drawing_start(&scene.drawing, request) &&
           (type ? draw_why_type(&scene, request, type) : draw_why_object(&scene, request)) &&
           scene_finish(&scene);
}

/* An attribute is drawn as its object's, whether or not this build keeps it in a dict. */
static bool draw_referrer(void *context, const struct referrer *referrer)
{
    struct scene *scene = context;
    struct heap_object holder = {.id = object_set_id(scene->heap->objects, referrer->holder)};
    struct label label;
    if (!heap_object_open(scene->heap->workers, referrer->holder, &holder) ||
        !label_reference(&scene->labeler, &holder, &referrer->reference, &label))
        return false;
    address_t from =
        referrer->owner && label.kind == LABEL_ATTRIBUTE ? referrer->owner : referrer->holder;
    return draw_object(scene, from, (struct dot_node){.id = from}) &&
           draw_reference(scene, from, referrer->reference.target, &label);
}

bool draw_referrers(struct request *request)
{
    CLEANUP(scene_free) struct scene scene = {0};
    CLEANUP(referrers_free) struct referrers referrers = {0};
    CLEANUP(vector_free) root_list roots = {0};
    struct object object;
    if (!drawing_start(&scene.drawing, request) ||
        !operand_object(request, request->arguments[0], &object) || !scene_open_heap(&scene) ||
        !referrers_find(scene.heap, object.address, &referrers) ||
        !roots_list(scene.heap, &roots) ||
        !begin_about(&scene, DOT_RIGHT, "Who points at", object) ||
        !draw_object(&scene, object.address,
                     (struct dot_node){.id = object.address, .role = DOT_SUBJECT}))
        return false;
    size_t shown = min_u64(referrers.count, report_row_limit(request->report));
    if (!referrers_visit(&referrers, shown, draw_referrer, &scene))
        return false;
    vector_for_each (root, &roots) {
        if (root->object == object.address && root->kind != ROOT_MODULE &&
            !draw_root(&scene, root, object.address))
            return false;
    }
    if (shown < referrers.count) {
        uint64_t rest = 0;
        if (!drawing_remark(&scene.drawing, &rest, "%s more references",
                            units_count((int64_t)(referrers.count - shown)).text))
            return false;
        dot_edge(&scene.drawing.dot, rest, object.address, DOT_DOTTED, "");
    }
    return scene_finish(&scene);
}
