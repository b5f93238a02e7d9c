#include "heap/holders/route.h"

#include "heap/graph/graph_walk.h"
#include "object/frames/generator.h"
#include "runtime/modules.h"

#include <unictype.h>
#include <uninorm.h>
#include <unistr.h>

enum {
    QUALITY_INFERRED = 1,
    QUALITY_UNNAMED,
    QUALITY_NAMED,
};

void link_offer(struct link *link, const struct reference *reference)
{
    unsigned quality = reference->kind == REFERENCE_INFERRED ? QUALITY_INFERRED
                       : reference_is_unnamed(reference)     ? QUALITY_UNNAMED
                                                             : QUALITY_NAMED;
    uint64_t rank = ((uint64_t)quality << 32) - ++link->seen;
    if (link->ceiling && rank >= link->ceiling)
        return;
    if (rank > link->rank) {
        link->rank = rank;
        link->quality = quality;
        link->reference = *reference;
        link->child = reference->child ? *reference->child : (struct child){0};
        link->reference.child = &link->child;
    }
}

static bool consider(struct reference_visitor *visitor, const struct reference *reference)
{
    struct link *link = visitor->context;
    if (reference->target == link->target)
        link_offer(link, reference);
    return link->quality != QUALITY_NAMED;
}

static bool consider_native(void *context, const struct heap_object *holder,
                            const struct reference *reference, object_id target)
{
    (void)holder, (void)target;
    return consider(&(struct reference_visitor){.context = context}, reference);
}

bool route_find_link(const struct graph *graph, const struct heap_object *holder, struct link *link)
{
    struct reference_visitor visitor = {consider, graph->heap->workers, link, false};
    bool is_between_objects =
        !graph_is_block(graph, holder->id) && object_set_has(graph->heap->objects, link->target);
    return (is_between_objects ? references_visit(holder, &visitor) || visitor.stopped
                               : graph_walk_native_edges(graph, holder, consider_native, link)) &&
           (link->quality ||
            fail_at(ERROR_CORRUPT, holder->object.address,
                    "the object at " ADDRESS " could not be read again", holder->object.address));
}

static bool leads_to(struct python *python, address_t holder, const char *path, address_t object)
{
    struct path_end end;
    return path_follow(python, holder, path, 0, &end) && end.value.object == object;
}

/* Only setattr() can make an attribute named by a keyword: after a dot it is a syntax error. */
static bool is_keyword_step(const char *step)
{
    static const char keywords[] =
        ".False.None.True.and.as.assert.async.await.break.class.continue.def.del.elif.else.except"
        ".finally.for.from.global.if.import.in.is.lambda.nonlocal.not.or.pass.raise.return.try"
        ".while.with.yield.";
    for (const char *found = keywords; (found = strstr(found, step)); found++) {
        if (found[strlen(step)] == '.')
            return true;
    }
    return false;
}

/* Python refuses some characters in a name, and reads others as their NFKC form. */
static bool is_read_as_written(const char *text, size_t length)
{
    const uint8_t *name = (const uint8_t *)text;
    ucs4_t character = 0;
    for (size_t at = 0; at < length;) {
        bool is_first = at == 0;
        at += (size_t)u8_mbtouc(&character, name + at, length - at);
        if (character != '_' && !(is_first ? uc_is_property_xid_start(character)
                                           : uc_is_property_xid_continue(character)))
            return false;
    }
    size_t normal_length = 0;
    CLEANUP(free_pointer)
    uint8_t *normal = u8_normalize(UNINORM_NFKC, name, length, NULL, &normal_length);
    return normal ? u8_cmp2(name, length, normal, normal_length) == 0 : fail_no_memory();
}

static bool is_valid_step(struct python *python, address_t holder, const char *step,
                          address_t object)
{
    if (*step == '.' &&
        (is_keyword_step(step) || !is_read_as_written(step + 1, identifier_length(step + 1))))
        return false;
    return leads_to(python, holder, step, object);
}

/* The kind of object that the last step reached, if the next step may be merged into it. */
enum reached {
    REACHED_OTHER,
    REACHED_NAMESPACE,
    REACHED_VARIABLE,
};

bool route_make_root(const struct graph *graph, struct root root, object_id id, struct route *route)
{
    struct python *python = graph->heap->python;
    struct path_end end;
    route->root = root;
    const char *name = root.name ? root.name : arena_printf(&route->arena, ADDRESS, root.object);
    bool is_python = !root.name || root.kind == ROOT_LOCAL;
    if (root.kind == ROOT_MODULE) {
        is_python = modules_follow_path(python, name, &end) && end.value.object == root.object;
        if (!is_python)
            name = arena_printf(&route->arena, "<module %s>", name);
    }
    return name &&
           vector_push(&route->steps,
                       (struct step){id,
                                     root.object,
                                     {name, root.pattern ? root.pattern : name, NULL, is_python},
                                     .block = graph_block(graph, id)});
}

/* Joins `.__dict__` and `['name']` into `.name`, unless the class gives that another meaning. */
static bool join_namespace(struct python *python, struct route *route, struct step *step)
{
    struct step *dict = &route->steps.items[route->steps.count - 1];
    if (!step->via.name || !is_valid_step(python, dict[-1].object, step->via.name, step->object))
        return false;
    step->via = (struct reference_name){step->via.name, step->via.name, NULL, true};
    *dict = *step;
    return true;
}

/* The object that a generator waits for lies on its value stack. Python names it `cr_await`,
 * `gi_yieldfrom` or `ag_await`. */
static bool name_as_delegate(struct python *python, struct route *route, address_t holder,
                             struct step *step)
{
    struct object generator;
    if (!object_open(python, holder, &generator) || !is_generator(generator))
        return false;
    const char *text = arena_printf(&route->arena, ".%s", generator_attributes(generator).delegate);
    if (!text || !leads_to(python, holder, text, step->object))
        return false;
    step->via = (struct reference_name){text, text, NULL, true};
    return true;
}

/* Makes `.<name>` of `.name`, and `[<'key'>]` of `['key']`. */
static const char *put_in_brackets(struct arena *arena, const char *step)
{
    size_t length = *step == '.' ? identifier_length(step + 1) : strlen(step) - 2;
    return arena_printf(arena, "%c<%.*s>%s", *step, (int)length, step + 1, step + 1 + length);
}

/* The holder's class may give the step another meaning, by a descriptor or a special method. */
static bool prove_step(struct python *python, struct route *route, address_t holder,
                       const struct child *child, struct step *step)
{
    const char *text = step->via.text;
    if (is_valid_step(python, holder, text, step->object))
        return true;
    bool is_inline_value = child->via == VIA_ATTRIBUTE && !child->name &&
                           identifier_length(text + 1) + 1 == strlen(text);
    const char *in_dict = arena_printf(&route->arena, ".__dict__['%s']", text + 1);
    if (!in_dict)
        return false;
    step->via.is_python = is_inline_value && leads_to(python, holder, in_dict, step->object);
    step->via.text = step->via.is_python ? in_dict : put_in_brackets(&route->arena, text);
    if (step->via.pattern == text)
        step->via.pattern = step->via.text;
    return step->via.text != NULL;
}

/* A walk through a library's plain structs, or along a list of one class, is shown as one step. */
static bool add_step_from_block(struct route *route, struct step step)
{
    struct step *last = &route->steps.items[route->steps.count - 1];
    if (route->steps.count == 1 || !last[-1].block ||
        (last->block->class && last->block->class != last[-1].block->class))
        return vector_push(&route->steps, step);
    step.via = (struct reference_name){".<*>", ".<*>", NULL, false};
    step.omitted = last->omitted + 1;
    *last = step;
    return true;
}

static bool find_later_link(const struct graph *graph, const struct heap_object *holder,
                            unsigned skipped, struct link *link)
{
    for (; skipped; skipped--) {
        if (!route_find_link(graph, holder, link))
            return false;
        *link = (struct link){.target = link->target, .ceiling = link->rank};
    }
    return route_find_link(graph, holder, link);
}

static bool add_step(const struct graph *graph, struct route *route, object_id id, unsigned skipped,
                     enum reached *reached)
{
    struct python *python = graph->heap->python;
    struct step *last = &route->steps.items[route->steps.count - 1];
    struct step step = {
        .id = id, .object = graph_address(graph, id), .block = graph_block(graph, id)};
    struct link link = {.target = step.object};
    struct heap_object holder;
    struct link_finder finder = route->finder;
    if (!graph_open_node(graph, last->id, &holder) ||
        (finder.offer_links && !finder.offer_links(finder.context, last->id, &link)) ||
        (!link.quality && !find_later_link(graph, &holder, skipped, &link)) ||
        !reference_name_make(python, holder.object, &link.reference, &route->arena, &step.via))
        return false;
    step.is_inferred = link.quality == QUALITY_INFERRED;
    route->is_inferred |= step.is_inferred;

    enum reached before = *reached;
    *reached = reference_is_namespace(&link.reference) ? REACHED_NAMESPACE
               : link.child.via == VIA_LOCAL           ? REACHED_VARIABLE
                                                       : REACHED_OTHER;
    if (last->block)
        return add_step_from_block(route, step);
    const struct type *type = holder.object.type;
    if (before == REACHED_VARIABLE && type->kind_id == KIND_CELL) {
        last->id = id;
        last->object = step.object;
        return true;
    }
    if (before == REACHED_NAMESPACE && join_namespace(python, route, &step))
        return true;
    if (link.child.via == VIA_FIELD && name_as_delegate(python, route, last->object, &step))
        return vector_push(&route->steps, step);
    if (link.child.via == VIA_FIELD && type->kind_id == KIND_FRAME && route->steps.count > 1 &&
        last->via.is_python && name_as_delegate(python, route, last[-1].object, &step)) {
        *last = step;
        return true;
    }
    /* A built-in container needs no proof, which in a large one would be slow. */
    bool is_plain_item = type == type->kind_type && type->kind->length;
    if (step.via.is_python && !is_plain_item && *reached != REACHED_VARIABLE &&
        !prove_step(python, route, holder.object.address, &link.child, &step))
        return false;
    return vector_push(&route->steps, step);
}

static bool has_exact_edge(const struct graph *graph, object_id holder, object_id target)
{
    digraph_for_each_edge (at, &graph->links, holder) {
        uint32_t edge = graph->links.edges[at];
        if (edge_target(edge) == target && !(edge & EDGE_INFERRED))
            return true;
    }
    return false;
}

/* The chain has the last step first, and `skipped` applies to that step. */
static bool add_steps(const struct shortest_paths *shortest, object_id root, id_list chain,
                      unsigned skipped, struct route *route)
{
    if (!route_make_root(shortest->graph, shortest_paths_root(shortest, root), root, route))
        return false;
    enum reached reached = route->root.kind == ROOT_LOCAL ? REACHED_VARIABLE : REACHED_OTHER;
    while (chain.count) {
        if (route->steps.count == MAX_ROUTE_STEPS / 2 && chain.count > MAX_ROUTE_STEPS / 2) {
            struct step step = {.id = chain.items[MAX_ROUTE_STEPS / 2 - 1],
                                .via = {"…", "…", NULL, false},
                                .omitted = chain.count - MAX_ROUTE_STEPS / 2};
            step.object = graph_address(shortest->graph, step.id);
            step.block = graph_block(shortest->graph, step.id);
            for (; chain.count >= MAX_ROUTE_STEPS / 2; chain.count--)
                step.is_inferred |= !has_exact_edge(shortest->graph, chain.items[chain.count],
                                                    chain.items[chain.count - 1]);
            route->is_inferred |= step.is_inferred;
            reached = REACHED_OTHER;
            if (!vector_push(&route->steps, step))
                return false;
        }
        object_id id = chain.items[--chain.count];
        if (!add_step(shortest->graph, route, id, chain.count ? 0 : skipped, &reached))
            return false;
    }
    return true;
}

bool route_make_through(const struct shortest_paths *shortest, object_id holder, object_id id,
                        unsigned skipped, struct route *route)
{
    CLEANUP(vector_free) id_list chain = {0};
    for (; holder != id; id = holder, holder = shortest->holder[id]) {
        if (!vector_push(&chain, id))
            return false;
    }
    return add_steps(shortest, id, chain, skipped, route);
}

bool route_make(const struct shortest_paths *shortest, object_id id, struct route *route)
{
    return route_make_through(shortest, shortest->holder[id], id, 0, route);
}

bool route_make_cycle(const struct shortest_paths *shortest, object_id root, struct route *route)
{
    CLEANUP(vector_free) id_list chain = {0};
    return shortest_paths_trace_cycle(shortest, root, &chain) &&
           (!chain.count || add_steps(shortest, root, chain, 0, route));
}

void route_free(struct route *route)
{
    vector_free(&route->steps);
    arena_free(&route->arena);
}

void route_append_expression(const struct route *route, struct text *out)
{
    vector_for_each (step, &route->steps)
        text_append(out, step->via.text);
}

void route_append_operand(const struct route *route, struct text *out)
{
    size_t start = out->length;
    vector_for_each (step, &route->steps) {
        if (step->via.is_python) {
            text_append(out, step->via.text);
        } else {
            text_truncate(out, start);
            text_printf(out, ADDRESS, step->object);
        }
    }
}
