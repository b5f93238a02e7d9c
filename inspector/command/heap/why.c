#include "command/heap/commands.h"
#include "command/heap/rows.h"
#include "command/heap/selection.h"
#include "command/heap/study.h"
#include "command/operand.h"
#include "command/pictures/dot_options.h"
#include "command/ref.h"
#include "heap/graph/c_variables.h"
#include "heap/holders/bundles.h"
#include "report/units.h"

enum {
    LONGEST_UNMERGED = 20, /* steps of a lone path that is shown exactly */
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

static void explain_root(struct request *request, struct heap *heap, const struct route *route)
{
    struct report *report = request->report;
    const char *start = route->steps.count == 1 ? "It" : "That path's first object";
    SCOPED_TEXT(variables);
    if (route->root.kind == ROOT_GARBAGE) {
        report_line(
            report, STYLE_HEADING,
            "No root reaches it: it is cyclic garbage that the collector has not freed yet.");
    } else if (route->root.kind == ROOT_STATIC) {
        report_line(report, STYLE_HEADING, "%s is static or immortal, and is never freed.", start);
    } else if (route->root.kind == ROOT_C) {
        c_variables_append(heap, route->root.object, &variables);
        report_line(report, STYLE_HEADING,
                    "%s is held from C, or by a running expression, or its count has leaked.",
                    start);
    }
    if (variables.length) {
        report_text(report, "c_variables", &variables);
        report_line(report, STYLE_PLAIN, "C variables that point to it: %s",
                    text_string(&variables));
    }
}

static bool is_a_path(enum root_kind root, size_t length)
{
    return root < ROOT_STATIC || (root != ROOT_GARBAGE && length > 1);
}

static bool has_path(const struct route *route)
{
    return is_a_path(route->root.kind, route->steps.count);
}

static bool explain_object(struct request *request)
{
    struct report *report = request->report;
    CLEANUP(trails_free) struct trails trails = {0};
    CLEANUP(route_free) struct route route = {0};
    SCOPED_TEXT(expression);
    struct object object;
    struct graph *graph = NULL;
    object_id id = NO_OBJECT;
    if (!operand_object(request, request->arguments[0], &object) ||
        !(graph = study_graph(request, request->subject)) || !study_id(graph->heap, object, &id) ||
        !trails_find(graph, &(id_list){&id, 1, 1}, &trails) || !route_make(&trails, id, &route) ||
        !ref_report(request, "object", object.address, REPR_BRIEF))
        return false;
    route_append_expression(&route, &expression);
    report_string(report, "root", rows_root_name(route.root.kind));

    bool is_path = has_path(&route);
    report_begin_list(report, "paths");
    if (!is_path)
        report_end(report);
    report_begin_record(report, is_path ? NULL : "pathless");
    if (!report_route(request, &route, &expression))
        return false;
    report_end(report);
    if (is_path)
        report_end(report);

    if (is_path)
        report_line(report, STYLE_HEADING, "%s", text_string(&expression));
    explain_root(request, graph->heap, &route);
    if (route.steps.count > 1) {
        report_line_end(report);
        show_steps(request, &route);
    }
    return study_conclude(request, graph->heap);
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

static bool show_bundle(struct report *report, const struct bundle *bundle,
                        const struct route *route, const char *expression)
{
    bool is_inferred = false;
    vector_for_each (step, &route->steps)
        is_inferred |= step->is_inferred;
    SCOPED_TEXT(note);
    const char *root = rows_root_meaning(route->root.kind);
    if (!route->root.name && has_path(route))
        text_printf(&note, "  (%s)", root);
    text_append(&note, is_inferred ? "  inferred" : "");
    report_span(report, STYLE_PLAIN, "%*s ", COUNT_WIDTH, units_count(bundle->count).text);
    if (has_path(route)) {
        report_span(report, STYLE_PLAIN, "through ");
        show_path(report, expression, note.length);
    } else {
        report_span(report, STYLE_WARNING, "%s", root);
        report_span(report, STYLE_FAINT, ", such as " ADDRESS,
                    route->steps.items[route->steps.count - 1].object);
    }
    report_line(report, STYLE_WARNING, "%s", text_string(&note));
    return text_check(&note);
}

static bool report_bundles(struct request *request, const struct trails *trails,
                           const struct bundles *bundles, bool with_path)
{
    struct report *report = request->report;
    size_t count = min_u64(bundles->with_count.count, MAX_BUNDLES);
    report_begin_table(report, with_path ? "paths" : "pathless", NULL);
    for (size_t i = 0; i < count; i++) {
        const struct bundle *bundle = &bundles->with_count.items[i];
        CLEANUP(route_free) struct route route = {0};
        SCOPED_TEXT(expression);
        if (is_a_path(bundle->root, bundle->depth) != with_path || !report_begin_row(report))
            continue;
        if (!route_make(trails, bundle->example, &route))
            return false;
        if (bundle->count == 1 && route.steps.count <= LONGEST_UNMERGED)
            route_append_expression(&route, &expression);
        else
            bundles_append_expression(bundles, &route, &expression);
        report_count(report, "count", bundle->count);
        if (!report_route(request, &route, &expression))
            return false;
        report_end(report);
        if (!show_bundle(report, bundle, &route, text_string(&expression)))
            return false;
    }
    report_end(report);
    return true;
}

static bool explain_type(struct request *request, const char *type)
{
    struct report *report = request->report;
    CLEANUP(vector_free) id_list wanted = {0};
    CLEANUP(trails_free) struct trails trails = {0};
    CLEANUP(bundles_free) struct bundles bundles = {0};
    struct graph *graph = NULL;
    if (!selection_make(request, type, &wanted) ||
        !(graph = study_graph(request, request->subject)) ||
        !trails_find(graph, &wanted, &trails) || !bundles_make(&trails, &wanted, &bundles) ||
        !report_bundles(request, &trails, &bundles, true) ||
        !report_bundles(request, &trails, &bundles, false))
        return false;
    int64_t others = 0;
    for (size_t i = MAX_BUNDLES; i < bundles.with_count.count; i++)
        others += bundles.with_count.items[i].count;
    report_count(report, "others", others);
    if (others)
        report_line(report, STYLE_FAINT, "%*s through rarer paths", COUNT_WIDTH,
                    units_count(others).text);
    return study_conclude(request, graph->heap);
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
    .usage = "[OBJECT]",
    .question = "What keeps it alive?",
    .help =
        "Gives the shortest useful path to the object from a module, a running frame or another\n"
        "root, as an expression that can be pasted back. A step that Python cannot spell is in\n"
        "angle brackets. With --type, merges the paths of all instances: [*] stands for any\n"
        "item, and … follows a step that repeats.",
    .examples = "obhead why core.4711 0x7f3a1c2b4e50\n"
                "obhead why 4711 --type shop.Order",
    .max_arguments = 1,
    .text_rows = 15,
    .options = {{.name = "type", .value = "TYPE", .help = "explain all its instances at once"},
                SELECTION_OPTIONS,
                DOT_OPTIONS,
                DOT_VALUES_OPTION},
    .run = run,
};
