#include "command/export/dot_options.h"
#include "command/heap/commands.h"
#include "command/heap/instance_filter.h"
#include "command/heap/rows.h"
#include "command/operand.h"
#include "command/ref.h"
#include "heap/graph/c_variables.h"
#include "heap/heap_cache.h"
#include "heap/holders/path_groups.h"
#include "report/units.h"

enum {
    STEPS_IN_TEXT = 40,
    COUNT_WIDTH = 11,
    PATH_COLUMN = COUNT_WIDTH + sizeof " through " - 1,
};

static bool report_steps(struct request *request, const struct route *route)
{
    struct report *report = request->report;
    if (!report_is_json(report))
        return true;
    report_begin_list(report, "steps");
    vector_for_each (step, &route->steps) {
        report_begin_record(report, NULL);
        if (!ref_report(request, "object", step->object, REPR_BRIEF))
            return false;
        report_string(report, "via", step->via.text);
        report_boolean(report, "inferred", step->is_inferred);
        if (step->omitted)
            report_count(report, "omitted", (int64_t)step->omitted);
        report_end(report);
    }
    report_end(report);
    return true;
}

static bool report_route(struct request *request, const struct route *route,
                         const struct text *expression)
{
    report_text(request->report, "expression", expression);
    rows_report_start(request, route);
    return report_steps(request, route);
}

static void show_steps(struct request *request, const struct route *route)
{
    struct report *report = request->report;
    size_t count = route->steps.count;
    for (size_t i = 0; i < count; i++) {
        const struct step *step = &route->steps.items[i];
        struct object object;
        if (i == STEPS_IN_TEXT / 2 && count > STEPS_IN_TEXT)
            report_line(report, STYLE_FAINT, "  …");
        if ((i >= STEPS_IN_TEXT / 2 && count - i > STEPS_IN_TEXT / 2) ||
            !object_open(request->python, step->object, &object))
            continue;
        report_span(report, STYLE_FAINT, "  %#14" PRIx64 "  ", step->object);
        report_span(report, STYLE_NAME, "%-28s  ", step->via.text);
        report_span(report, STYLE_TYPE, "%s", ref_class_name(request->python, object));
        report_line(report, STYLE_WARNING, "%s", step->is_inferred ? "  inferred" : "");
    }
}

static void explain_obstacle(struct request *request, const struct survivor *survivor,
                             const struct route *cycle)
{
    struct report *report = request->report;
    const char *type = survivor->type ? type_name(request->python, survivor->type) : NULL;
    static const char *const names[] = {
        [OBSTACLE_UNSEEN_COUNT] = "unseen-count", [OBSTACLE_INFERRED] = "inferred",
        [OBSTACLE_BACK_POINTER] = "back-pointer", [OBSTACLE_OWN_TRAVERSE] = "own-traverse",
        [OBSTACLE_FINALIZER] = "finalizer",       [OBSTACLE_FROZEN] = "frozen",
        [OBSTACLE_NO_TRAVERSE] = "no-traverse",
    };
    static const char *const reasons[] = {
        [OBSTACLE_UNSEEN_COUNT] = "Its reference count does not show all that may hold it.",
        [OBSTACLE_INFERRED] = "If an inferred pointer to it owns no reference, C code does.",
        [OBSTACLE_BACK_POINTER] = "Its own C data points back to it, and may keep it for C code.",
        [OBSTACLE_FINALIZER] =
            "The collector leaves a cycle alone if it has to run a finalizer in it.",
        [OBSTACLE_FROZEN] = "gc.freeze() has hidden the cycle from the collector.",
    };
    report_string(report, "obstacle", names[survivor->obstacle]);
    report_string(report, "obstacle_type", type);
    if (survivor->obstacle == OBSTACLE_NO_TRAVERSE)
        report_line(
            report, STYLE_PLAIN, "The cycle passes through %s, a C type with no tp_traverse.%s",
            type, cycle->is_inferred ? " If an inferred step owns no reference, C code does." : "");
    else if (survivor->obstacle == OBSTACLE_OWN_TRAVERSE)
        report_line(
            report, STYLE_PLAIN,
            "The collector frees the cycle only if the tp_traverse of %s visits this field.", type);
    else
        report_line(report, STYLE_PLAIN, "%s", reasons[survivor->obstacle]);
}

static bool explain_cycle(struct request *request, const struct shortest_paths *shortest,
                          object_id root)
{
    struct report *report = request->report;
    const struct survivor *survivor = address_map_get(&shortest->survivors, root);
    CLEANUP(route_free) struct route cycle = {0};
    SCOPED_TEXT(expression);
    if (!route_make_cycle(shortest, root, &cycle))
        return false;
    if (survivor)
        explain_obstacle(request, survivor, &cycle);
    if (!cycle.steps.count)
        return true;
    route_append_expression(&cycle, &expression);
    report_begin_record(report, "cycle");
    if (!report_route(request, &cycle, &expression))
        return false;
    report_end(report);
    report_line_end(report);
    report_line(report, STYLE_PLAIN, "The cycle:");
    show_steps(request, &cycle);
    return true;
}

static void explain_root(struct request *request, struct heap *heap, const struct route *route)
{
    static const char *const verdicts[] = {
        [ROOT_STATIC] = "is static or immortal, and is never freed.",
        [ROOT_C] = "is held from C, or by a running expression, or its count has leaked.",
        [ROOT_UNCOLLECTABLE] = "a cycle holds it that the collector can never free.",
        [ROOT_UNKNOWN] = "it is not known whether the collector will free it.",
        [ROOT_GARBAGE] = "it is cyclic garbage that the collector has not freed yet.",
    };
    struct report *report = request->report;
    enum root_kind kind = route->root.kind;
    SCOPED_TEXT(variables);
    if (route->root.name)
        return;
    report_line(report, STYLE_HEADING, "%s %s",
                kind > ROOT_C             ? "No root reaches it:"
                : route->steps.count == 1 ? "It"
                                          : "That path's first object",
                verdicts[kind]);
    if (kind == ROOT_C || kind == ROOT_UNKNOWN)
        c_variables_append(heap, route->root.object, &variables);
    if (variables.length) {
        report_text(report, "c_variables", &variables);
        report_line(report, STYLE_PLAIN, "C variables that point to it: %s",
                    text_string(&variables));
    }
}

static bool explain_object(struct request *request)
{
    struct report *report = request->report;
    CLEANUP(shortest_paths_free) struct shortest_paths shortest = {0};
    CLEANUP(route_free) struct route route = {0};
    SCOPED_TEXT(expression);
    struct object object;
    struct graph *graph = NULL;
    object_id id = NO_OBJECT;
    if (!operand_object(request, request->arguments[0], &object) ||
        !(graph = cached_graph(request->heap_cache)) || !heap_find_id(graph->heap, object, &id) ||
        !shortest_paths_find(graph, &(id_list){&id, 1, 1}, &shortest) ||
        !route_make(&shortest, id, &route) ||
        !ref_report(request, "object", object.address, REPR_BRIEF))
        return false;
    route_append_expression(&route, &expression);
    report_string(report, "root", rows_root_name(route.root.kind));

    bool is_path = route_is_path(&route);
    report_begin_list(report, "paths");
    if (!is_path)
        report_end(report);
    report_begin_record(report, is_path ? NULL : "pathless");
    if (!report_route(request, &route, &expression))
        return false;
    report_end(report);
    if (is_path)
        report_end(report);

    if (is_path) {
        report_span(report, STYLE_HEADING, "%s", text_string(&expression));
        report_line(report, STYLE_WARNING, "%s", route.is_inferred ? "  inferred" : "");
    }
    explain_root(request, graph->heap, &route);
    object_id root = route.steps.items->id;
    if (shortest.cycles.components.number && !explain_cycle(request, &shortest, root))
        return false;
    if (route.steps.count > 1) {
        report_line_end(report);
        if (shortest.cycles.components.number)
            report_line(report, STYLE_PLAIN, "The path to the object:");
        show_steps(request, &route);
    }
    return heap_report_damage(request, graph->heap);
}

/* A path that cannot be pasted back anyway breaks before a dot, and goes on under its start. */
static void show_path(struct report *report, const char *path, size_t note_width)
{
    size_t width = strpbrk(path, "*<") || strstr(path, "…") ? report_width(report) : 0;
    size_t room = width > PATH_COLUMN ? width - PATH_COLUMN : SIZE_MAX;
    while (strlen(path) + note_width > room) {
        const char *dot = memrchr(path + 1, '.', min_u64(room, strlen(path + 1)));
        if (!dot)
            break;
        report_line(report, STYLE_NAME, "%.*s", (int)(dot - path), path);
        report_span(report, STYLE_PLAIN, "%*s", PATH_COLUMN, "");
        path = dot;
    }
    report_span(report, STYLE_NAME, "%s", path);
}

static bool show_group(struct report *report, const struct path_group *group)
{
    const struct route *route = &group->route;
    SCOPED_TEXT(note);
    const char *root = rows_root_meaning(route->root.kind);
    if (!route->root.name && route_is_path(route))
        text_printf(&note, "  (%s)", root);
    text_append(&note, route->is_inferred ? "  inferred" : "");
    report_span(report, STYLE_PLAIN, "%*s ", COUNT_WIDTH, units_count(group->count).text);
    if (route_is_path(route)) {
        report_span(report, STYLE_PLAIN, "through ");
        show_path(report, text_string(path_group_expression(group)), note.length);
    } else {
        report_span(report, STYLE_WARNING, "%s", root);
        report_span(report, STYLE_FAINT, ", such as " ADDRESS,
                    route->steps.items[route->steps.count - 1].object);
    }
    report_line(report, STYLE_WARNING, "%s", text_string(&note));
    return text_check(&note);
}

/* JSON has two tables. Text has one, so that the largest group comes first whichever it is in. */
static bool report_groups(struct request *request, const struct path_groups *groups, bool with_path)
{
    struct report *report = request->report;
    report_begin_table(report, with_path ? "paths" : "pathless", NULL);
    vector_for_each (group, &groups->all) {
        bool belongs = (!report_is_json(report) || route_is_path(&group->route)) == with_path;
        if (!belongs || !report_begin_row(report))
            continue;
        report_count(report, "count", group->count);
        if (!report_route(request, &group->route, path_group_expression(group)))
            return false;
        report_end(report);
        if (!show_group(report, group))
            return false;
    }
    report_end(report);
    return true;
}

static bool explain_type(struct request *request, const char *type)
{
    struct report *report = request->report;
    CLEANUP(vector_free) id_list wanted = {0};
    CLEANUP(shortest_paths_free) struct shortest_paths shortest = {0};
    CLEANUP(path_groups_free) struct path_groups groups = {0};
    struct graph *graph = NULL;
    if (!instance_filter_report(request, type, &wanted) ||
        !(graph = cached_graph(request->heap_cache)) ||
        !shortest_paths_find(graph, &wanted, &shortest) ||
        !path_groups_make(&shortest, &wanted, &groups) || !report_groups(request, &groups, true) ||
        !report_groups(request, &groups, false))
        return false;
    report_count(report, "others", groups.others);
    if (groups.others)
        report_line(report, STYLE_FAINT, "%*s through rarer paths", COUNT_WIDTH,
                    units_count(groups.others).text);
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
        "root, as an expression that can be pasted back. A step that Python cannot spell is in\n"
        "angle brackets. With --type, merges the paths of all instances: [*] stands for any\n"
        "item, and … follows a step that repeats. Where no root reaches the object, shows the\n"
        "cycle that holds it, and says whether the collector can free that.",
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
