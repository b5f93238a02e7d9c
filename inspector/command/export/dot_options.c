#include "command/export/dot_options.h"

#include "command/class_operand.h"
#include "command/export/destination.h"
#include "command/heap/instance_operand.h"
#include "command/heap/node_operand.h"
#include "command/operand.h"
#include "heap/heap_cache.h"
#include "report/graphs/drawing.h"

bool drawing_is_wanted(const struct request *request)
{
    return request_flag(request, "dot") || request_flag(request, "output") ||
           request_flag(request, "values");
}

static bool start(struct request *request, struct drawing *drawing)
{
    *drawing = (struct drawing){.report = request->report,
                                .python = request->python,
                                .limit = report_row_limit(request->report),
                                .shows_values = request_flag(request, "values")};
    if (!request_flag(request, "dot"))
        return fail(ERROR_USAGE, "%s is for a graph; add --dot",
                    request_flag(request, "output") ? "-o" : "--values");
    return !request_flag(request, "output") || destination_create(request, &drawing->file);
}

static bool finish(struct request *request, struct drawing *drawing)
{
    if (!drawing_finish(drawing) ||
        (drawing->file.output.path && !destination_publish(request, &drawing->file)))
        return false;
    report_sentence(request->report, STYLE_PLAIN, "{file?Saved the graph to {file}}");
    return true;
}

bool draw_type(struct request *request)
{
    CLEANUP(drawing_free) struct drawing drawing = {0};
    bool has_tree = request_flag(request, "subclasses") || request_flag(request, "full");
    struct class class;
    return start(request, &drawing) &&
           operand_class_or_instance(request, request->arguments[0], &class) &&
           draw_class_graph(&drawing, &class, has_tree) && finish(request, &drawing);
}

bool draw_why(struct request *request)
{
    CLEANUP(drawing_free) struct drawing drawing = {0};
    CLEANUP(vector_free) id_list instances = {0};
    const char *type = request_option(request, "type");
    struct class class;
    struct graph *graph = NULL;
    object_id id = NO_OBJECT;
    if (!start(request, &drawing) ||
        !(type ? instance_operand_find(request, type, &class, &instances)
               : node_operand_find(request, request->arguments[0], &id)) ||
        !(graph = cached_graph(request->heap_cache)))
        return false;
    bool is_drawn = type ? draw_instance_paths(&drawing, graph, &class, &instances)
                         : draw_object_paths(&drawing, graph, id);
    return is_drawn && finish(request, &drawing) && heap_report_damage(request, graph->heap);
}

bool draw_referrers(struct request *request)
{
    CLEANUP(drawing_free) struct drawing drawing = {0};
    struct object object;
    struct heap *heap = NULL;
    return start(request, &drawing) && operand_object(request, request->arguments[0], &object) &&
           (heap = cached_heap(request->heap_cache)) &&
           draw_referrer_graph(&drawing, heap, object) && finish(request, &drawing) &&
           heap_report_damage(request, heap);
}
