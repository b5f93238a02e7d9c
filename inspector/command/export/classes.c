/* `type --dot`. An arrow leads from a class to its base. */
#include "command/class_operand.h"
#include "command/export/dot_options.h"
#include "command/export/drawing.h"
#include "command/ref.h"
#include "object/types/subclasses.h"
#include "report/units.h"

/* `position` is its place in the subject's MRO, from 1; 0 for a class that has none. */
static bool draw_class(struct drawing *drawing, const struct class *class, enum dot_role role,
                       size_t position)
{
    struct python *python = drawing->request->python;
    SCOPED_TEXT(detail);
    SCOPED_TEXT(place);
    if (drawing_has(drawing, class->address))
        return true;
    if (position)
        text_printf(&detail, "MRO %zu · ", position);
    if (class->type)
        text_printf(&detail, "%s · basicsize %" PRIu64,
                    type_is_from_c(python, class->type) ? "C" : "Python", class->type->basicsize);
    else
        text_append(&detail, "classic");
    text_printf(&place, ADDRESS, class->address);
    return text_check(&detail) && text_check(&place) &&
           drawing_add(drawing, &(struct dot_node){class->address, role, class_name(python, class),
                                                   text_string(&detail), text_string(&place)});
}

static bool draw_bases(struct drawing *drawing, const struct class *class)
{
    CLEANUP(vector_free) class_list bases = {0};
    if (!class_bases(drawing->request->python, class, &bases) && !request_survive(drawing->request))
        return false;
    vector_for_each (base, &bases) {
        if (drawing_has(drawing, base->address))
            dot_edge(&drawing->dot, class->address, base->address, DOT_SOLID, "");
    }
    return true;
}

/* Nearly every class has `type`, so that one goes without saying. */
static bool draw_metatype(struct drawing *drawing, const struct class *class)
{
    struct python *python = drawing->request->python;
    struct object object;
    if (!object_open(python, class->address, &object))
        return request_survive(drawing->request);
    if (object.type == object.type->kind_type)
        return true;
    struct class metatype = {.address = object.type->address, .type = object.type};
    if (!draw_class(drawing, &metatype, DOT_PLAIN, 0))
        return false;
    dot_edge(&drawing->dot, class->address, metatype.address, DOT_DASHED, "metatype");
    return true;
}

/* Appends those that it draws. */
static bool draw_descendants(struct drawing *drawing, const struct class *class, class_list *drawn)
{
    struct request *request = drawing->request;
    CLEANUP(type_list_free) struct type_list list = {0};
    if (!class->type)
        return fail(ERROR_UNSUPPORTED, "a classic class keeps no list of subclasses; "
                                       "`obhead referrers --dot` draws them");
    if (!subclasses_all(request->python, class->type, &list))
        return false;
    if (list.damage)
        report_incomplete(request->report, "%s", list.damage);
    size_t shown = min_u64(list.types.count - 1, report_row_limit(request->report));
    for (size_t i = 1; i <= shown; i++) {
        struct class subclass = {.address = list.types.items[i]->address,
                                 .type = list.types.items[i]};
        if (!draw_class(drawing, &subclass, DOT_PLAIN, 0) || !vector_push(drawn, subclass))
            return false;
    }
    uint64_t rest = 0;
    if (shown + 1 == list.types.count)
        return true;
    if (!drawing_remark(drawing, &rest, "%s more subclasses",
                        units_count((int64_t)(list.types.count - 1 - shown)).text))
        return false;
    dot_edge(&drawing->dot, rest, class->address, DOT_DOTTED, "");
    return true;
}

bool draw_type(struct request *request)
{
    CLEANUP(drawing_free) struct drawing drawing = {0};
    CLEANUP(vector_free) class_list classes = {0};
    bool has_tree = request_flag(request, "subclasses") || request_flag(request, "full");
    struct class class;
    if (!drawing_start(&drawing, request) ||
        !operand_class_or_instance(request, request->arguments[0], &class) ||
        !(class_resolution_order(request->python, &class, &classes) || request_survive(request)))
        return false;

    /* A class may have hundreds of subclasses, which fit better in a column than in a row. */
    dot_begin(&drawing.dot, has_tree ? DOT_LEFT : DOT_UP, class_name(request->python, &class));
    for (size_t i = 0; i < classes.count; i++) {
        bool is_subject = classes.items[i].address == class.address;
        if (!draw_class(&drawing, &classes.items[i], is_subject ? DOT_SUBJECT : DOT_ROOT, i + 1))
            return false;
    }
    if (!draw_class(&drawing, &class, DOT_SUBJECT, 0) ||
        (has_tree && !draw_descendants(&drawing, &class, &classes)))
        return false;
    vector_for_each (each, &classes) {
        if (!draw_bases(&drawing, each))
            return false;
    }
    return draw_metatype(&drawing, &class) && drawing_finish(&drawing);
}
