/* The `why` command: shows the path that keeps an object, or all instances of a type, alive. */
#include "command/export/dot_options.h"
#include "command/heap/instance_operand.h"
#include "command/heap/native_rows.h"
#include "command/heap/node_operand.h"
#include "command/heap/rows.h"
#include "command/ref.h"
#include "heap/graph/c_variables.h"
#include "heap/heap_cache.h"
#include "heap/holders/other_holders.h"
#include "heap/holders/path_groups.h"
#include "heap/holders/repeats.h"
#include "heap/tracemalloc.h"

enum {
    STEPS_AT_EACH_END = 20 /* of a path that is too long for a summary */
};

typedef VECTOR(size_t) step_indices;

/* A template for the list of report_steps(). */
#define STEPS                                                                            \
    "{steps* {_follows_gap?  {@faint …}\n}{object.type?  {object.address:>14@faint}  " \
    "{via:<28@name}  {object.type@type}" INFERRED_NOTE "\n}|}"

static const char group_sentence[] =
    "{count:>11} {_is_path?through {expression:dots@name}{@warning {_root?  "
    "({_root})}}" INFERRED_NOTE "|"
    "{_root@warning}{@faint , such as {_end}}" INFERRED_NOTE "}";

/* A summary has only the first and the last turn of each repeat. */
static bool choose_steps(const struct report *report, const struct route *route,
                         step_indices *shown)
{
    for (size_t start = 0; start < route->steps.count;) {
        struct repeat repeat =
            report_is_summary(report) ? route_repeat_at(route, start) : (struct repeat){1, 1};
        size_t end = start + repeat.length * repeat.count;
        for (size_t i = start; i < end; i++) {
            if ((i < start + repeat.length || i >= end - repeat.length) && !vector_push(shown, i))
                return false;
        }
        start = end;
    }
    return true;
}

static void report_steps(struct request *request, const struct route *route)
{
    struct report *report = request->report;
    CLEANUP(vector_free) step_indices shown = {0};
    if (!choose_steps(report, route, &shown))
        report_stop(report);
    report_list (report, "steps")
        for (size_t i = 0; i < shown.count; i++) {
            bool has_gap = i && shown.items[i] > shown.items[i - 1] + 1;
            if (i == STEPS_AT_EACH_END && shown.count > 2 * i && report_is_summary(report)) {
                i = shown.count - STEPS_AT_EACH_END;
                has_gap = true;
            }
            const struct step *step = &route->steps.items[shown.items[i]];
            report_record (report, NULL) {
                native_rows_mention_node(request, "object", cached_graph(request->heap_cache),
                                         step->id);
                report_path(report, "via", step->via.text);
                report_boolean(report, "inferred", step->is_inferred);
                if (step->omitted)
                    report_count(report, "omitted", (int64_t)step->omitted);
                report_boolean(report, "_follows_gap", has_gap);
            }
        }
}

static void report_route(struct request *request, const char *key, const struct route *route)
{
    SCOPED_TEXT(expression);
    rows_append_expression(request->report, route, &expression);
    report_record (request->report, key) {
        rows_add_route(request->report, route, &expression);
        report_steps(request, route);
    }
}

static void explain_obstacle(struct request *request, const struct survivor *survivor)
{
    static const struct {
        const char *name;
        const char *sentence;
    } obstacles[] = {
        [OBSTACLE_UNSEEN_COUNT] = {"unseen-count",
                                   "Its reference count does not show all that may hold it."},
        [OBSTACLE_INFERRED] = {"inferred",
                               "If an inferred pointer to it owns no reference, C code does."},
        [OBSTACLE_BACK_POINTER] = {"back-pointer",
                                   "Its own C data points back to it, and may keep it for C code."},
        [OBSTACLE_OWN_TRAVERSE] = {"own-traverse",
                                   "The collector frees the cycle only if the tp_traverse of "
                                   "{obstacle_type} visits this field."},
        [OBSTACLE_FINALIZER] =
            {"finalizer", "The collector leaves a cycle alone if it has to run a finalizer in it."},
        [OBSTACLE_FROZEN] = {"frozen", "gc.freeze() has hidden the cycle from the collector."},
        [OBSTACLE_NO_TRAVERSE] =
            {"no-traverse",
             "The cycle passes through {obstacle_type}, a C type with no tp_traverse."
             "{cycle.inferred? If an inferred step owns no reference, C code does.}"},
    };
    struct report *report = request->report;
    report_string(report, "obstacle", obstacles[survivor->obstacle].name);
    report_string(report, "obstacle_type",
                  survivor->type ? type_name(request->python, survivor->type) : NULL);
    report_sentence(report, STYLE_PLAIN, obstacles[survivor->obstacle].sentence);
}

static bool explain_cycle(struct request *request, const struct shortest_paths *shortest,
                          object_id root)
{
    const struct survivor *survivor = address_map_get(&shortest->survivors, root);
    CLEANUP(route_free) struct route cycle = {0};
    if (!route_make_cycle(shortest, root, &cycle))
        return false;
    if (cycle.steps.count)
        report_route(request, "cycle", &cycle);
    if (survivor)
        explain_obstacle(request, survivor);
    report_sentence(request->report, STYLE_PLAIN, "{cycle?\nThe cycle:\n{cycle. " STEPS "}}");
    return true;
}

static void explain_unnamed_root(struct report *report, struct heap *heap,
                                 const struct route *route)
{
    static const char verdict[] =
        "{root=static?{_subject} is static or immortal, and is never freed.}"
        "{root=c?{_subject} is held from C, or by a running expression, or its count has leaked.}"
        "{root=uncollectable?No root reaches it: a cycle holds it that the collector can never "
        "free.}"
        "{root=unknown?No root reaches it: it is not known whether the collector will free it.}"
        "{root=garbage?No root reaches it: it is cyclic garbage that the collector has not freed "
        "yet.}";
    SCOPED_TEXT(variables);
    if (route->root.kind == ROOT_C || route->root.kind == ROOT_UNKNOWN)
        c_variables_append(heap, route->root.object, &variables);
    if (variables.length)
        report_text(report, "c_variables", &variables);
    report_string(report, "_subject",
                  route->steps.count == 1 ? "The object" : "That path's first object");
    report_sentence(report, STYLE_HEADING, verdict);
    report_sentence(report, STYLE_PLAIN,
                    "{c_variables?C variables that point to it: {c_variables}}");
}

static bool explain_native_root(struct request *request, const struct graph *graph,
                                const struct route *route)
{
    static const char verdict[] =
        "{root=library?No object holds it: it is {_origin}.}"
        "{root=unowned?{unreferenced?Nothing in use points to it: C code has probably leaked it.|"
        "No object or library is known to hold it, but a stack or other memory points to it.}}";
    struct report *report = request->report;
    const struct native *native = graph->native;
    const struct native_block *block = route->steps.items[route->steps.count - 1].block;
    SCOPED_TEXT(variables);
    if (route->root.kind == ROOT_LIBRARY) {
        c_variables_append(graph->heap, route->root.object, &variables);
    } else {
        const struct unreferenced *unreferenced = cached_unreferenced(request->heap_cache);
        if (!unreferenced)
            return false;
        report_boolean(report, "unreferenced",
                       unreferenced->by_block[block - native->blocks.items]);
    }
    if (variables.length)
        report_text(report, "c_variables", &variables);
    report_string(report, "_origin", native->names.items[route->steps.items->block->origin].text);
    report_sentence(report, STYLE_HEADING, verdict);
    report_sentence(report, STYLE_PLAIN,
                    "{c_variables?C variables that lead to it: {c_variables}}");
    return true;
}

static void report_other_holder(struct report *report, const struct other_holder *other)
{
    SCOPED_TEXT(expression);
    SCOPED_TEXT(held);
    rows_append_expression(report, &other->route, &expression);
    rows_append_expression(report, &other->held, &held);
    rows_add_route(report, &other->route, &expression);
    report_path(report, "holds", held.length ? text_string(&held) : NULL);
}

static bool explain_other_holders(struct report *report, const struct shortest_paths *shortest,
                                  const struct route *route, object_id id)
{
    CLEANUP(other_holders_free) struct other_holders others = {0};
    if (route_is_path(route) && !other_holders_find(shortest, id, &others))
        return false;
    report_count(report, "other_references", (int64_t)others.count);
    report_count(report, "_unnamed", (int64_t)(others.count - others.named.count));
    report_list (report, "other_holders")
        vector_for_each (other, &others.named)
            report_record (report, NULL)
                report_other_holder(report, other);
    report_sentence(report, STYLE_PLAIN,
                    "{other_holders?\nAlso held through:\n"
                    "{other_holders*   {expression@name}{_root?  ({_root})}{holds?  holds "
                    "{holds}}" INFERRED_NOTE "|\n}"
                    "{_unnamed?\n  {@faint and {_unnamed} more}}}");
    return true;
}

static bool explain_allocation(struct report *report, const struct graph *graph, object_id id)
{
    CLEANUP(vector_free) traced_frames frames = {0};
    struct heap_object found;
    if (!graph_open_node(graph, id, &found) ||
        !tracemalloc_explain(graph->heap,
                             found.object.address - (found.profile ? found.profile->prefix : 0),
                             &frames))
        return false;
    report_list (report, "allocated")
        vector_for_each (frame, &frames)
            report_record (report, NULL) {
                report_string(report, "file", frame->file);
                report_integer(report, "line", frame->line);
            }
    report_sentence(report, STYLE_PLAIN,
                    "{allocated?\nAllocated at {allocated*10 {file}:{line}|\n  called from }}");
    return true;
}

static bool explain_object(struct request *request)
{
    struct report *report = request->report;
    CLEANUP(shortest_paths_free) struct shortest_paths shortest = {0};
    CLEANUP(route_free) struct route route = {0};
    struct graph *graph = NULL;
    object_id id = NO_OBJECT;
    if (!node_operand_find(request, request->arguments[0], &id) ||
        !(graph = cached_graph(request->heap_cache)) ||
        !shortest_paths_find(graph, &(id_list){&id, 1, 1}, &shortest) ||
        !route_make(&shortest, id, &route))
        return false;
    if (graph_is_block(graph, id))
        native_rows_report_block(request, graph, id);
    else
        ref_report(request, "object", graph_address(graph, id), REPR_BRIEF);
    report_sentence(report, STYLE_PLAIN, "{inside?{inside} lies within the " REF_TITLE "}");
    report_string(report, "root", rows_root_name(route.root.kind));
    report_list (report, "paths") {
        if (route_is_path(&route))
            report_route(request, NULL, &route);
    }
    if (!route_is_path(&route))
        report_route(request, "pathless", &route);

    report_sentence(report, STYLE_HEADING, "{paths* {expression}" INFERRED_NOTE "}");
    if (route.steps.items->block && !explain_native_root(request, graph, &route))
        return false;
    if (!route.root.name && !route.steps.items->block)
        explain_unnamed_root(report, graph->heap, &route);
    bool has_cycles = shortest.cycles.components.number;
    if (has_cycles && !explain_cycle(request, &shortest, route.steps.items->id))
        return false;
    if (route.steps.count > 1) {
        report_sentence(report, STYLE_PLAIN, has_cycles ? "\nThe path to the object:" : "\n");
        report_sentence(report, STYLE_PLAIN, "{pathless?{pathless. " STEPS "}|{paths* " STEPS "}}");
    }
    return explain_other_holders(report, &shortest, &route, id) &&
           explain_allocation(report, graph, id) && heap_report_damage(request, graph->heap);
}

/* A summary has all groups in the first table, so that the largest group comes first. */
static void report_groups(struct request *request, const struct path_groups *groups, bool with_path)
{
    struct report *report = request->report;
    report_table (report, with_path ? "paths" : "pathless", NULL)
        vector_for_each (group, &groups->all) {
            const struct route *route = &group->route;
            report_row_if (report,
                           (report_is_summary(report) || route_is_path(route)) == with_path) {
                report_count(report, "count", group->count);
                rows_add_route(report, route, path_group_expression(group));
                if (report_wants(report, "steps"))
                    report_steps(request, route);
                report_boolean(report, "_is_path", route_is_path(route));
                report_address(report, "_end", route->steps.items[route->steps.count - 1].object);
                report_sentence(report, STYLE_PLAIN, group_sentence);
            }
        }
}

static bool explain_type(struct request *request, const char *type)
{
    struct report *report = request->report;
    CLEANUP(vector_free) id_list wanted = {0};
    CLEANUP(shortest_paths_free) struct shortest_paths shortest = {0};
    CLEANUP(path_groups_free) struct path_groups groups = {0};
    struct graph *graph = NULL;
    if (!instance_operand_report(request, type, &wanted) ||
        !(graph = cached_graph(request->heap_cache)) ||
        !shortest_paths_find(graph, &wanted, &shortest) ||
        !path_groups_make(&shortest, &wanted, &groups))
        return false;
    report_groups(request, &groups, true);
    report_groups(request, &groups, false);
    report_count(report, "others", groups.others);
    report_sentence(report, STYLE_FAINT, "{others?{others:>11} through rarer paths}");
    return heap_report_damage(request, graph->heap);
}

static bool run(struct request *request)
{
    const char *type = request_option(request, "type");
    if (!type == !request->argument_count)
        return fail(ERROR_USAGE, "why takes either an OBJECT or --type TYPE; give just one");
    if (!type && (request_flag(request, "where") || request_flag(request, "subclasses")))
        return fail(ERROR_USAGE,
                    "--where and --subclasses choose among instances; add --type TYPE");
    if (drawing_is_wanted(request))
        return draw_why(request);
    return type ? explain_type(request, type) : explain_object(request);
}

const struct command why_command = {
    .name = "why",
    .arguments = {{"OBJECT", VALUE_OBJECT, OPTIONAL}},
    .question = "What keeps it alive?",
    .help =
        "Gives the shortest useful path to the object from a module, a running frame or another\n"
        "root, as an expression that can be pasted back. A step that Python cannot write is in\n"
        "angle brackets. With --type, merges the paths of all instances: [*] stands for any\n"
        "item, and … follows a step that repeats. Where no root reaches the object, shows the\n"
        "cycle that holds it, and says whether the collector can free that. OBJECT may also\n"
        "be an address anywhere in a block of native memory.\n"
        "For one OBJECT, it also names the other references that would keep it alive, and under\n"
        "tracemalloc the line that allocated it. (.next)*99 stands for a step that repeats.",
    .examples = "obhead why core.4711 0x7f3a1c2b4e50\n"
                "obhead why 4711 --type shop.Order",
    .text_rows = 15,
    .options = {{.name = "type",
                 .value = "TYPE",
                 .kind = VALUE_TYPE,
                 .help = "explain all its instances at once"},
                INSTANCE_FILTER_OPTIONS,
                DOT_OPTIONS,
                DOT_VALUES_OPTION},
    .needs = NEEDS_HEAP,
    .run = run,
};
