/* Draws a class with its bases and subclasses. An arrow leads from a class to its base. */
#include "object/types/subclasses.h"
#include "report/graphs/drawing.h"
#include "report/units.h"

/* `position` is the class's place in the MRO, from 1; or 0 if it is not in the MRO. */
static bool draw_class(struct drawing *drawing, const struct class *class, enum dot_role role,
                       size_t position)
{
    struct python *python = drawing->python;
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
    if (!class_bases(drawing->python, class, &bases) && !report_survive(drawing->report))
        return false;
    vector_for_each (base, &bases) {
        if (drawing_has(drawing, base->address))
            dot_edge(&drawing->dot, class->address, base->address, DOT_SOLID, "");
    }
    return true;
}

/* Nearly every class has the metatype `type`, so that is not drawn. */
static bool draw_metatype(struct drawing *drawing, const struct class *class)
{
    struct python *python = drawing->python;
    struct object object;
    if (!object_open(python, class->address, &object))
        return report_survive(drawing->report);
    if (object.type == object.type->kind_type)
        return true;
    struct class metatype = {.address = object.type->address, .type = object.type};
    if (!draw_class(drawing, &metatype, DOT_PLAIN, 0))
        return false;
    dot_edge(&drawing->dot, class->address, metatype.address, DOT_DASHED, "metatype");
    return true;
}

/* Draws the subclasses, and appends them to `drawn`. */
static bool draw_descendants(struct drawing *drawing, const struct class *class, class_list *drawn)
{

    CLEANUP(type_list_free) struct type_list list = {0};
    if (!class->type)
        return fail(ERROR_UNSUPPORTED, "a classic class keeps no list of subclasses; "
                                       "`obhead referrers --dot` draws them");
    if (!subclasses_all(drawing->python, class->type, &list))
        return false;
    if (list.damage)
        report_incomplete(drawing->report, "%s", list.damage);
    size_t shown = min_u64(list.types.count - 1, drawing->limit);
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

bool draw_class_graph(struct drawing *drawing, const struct class *class, bool has_subclasses)
{
    CLEANUP(vector_free) class_list classes = {0};
    if (!class_resolution_order(drawing->python, class, &classes) &&
        !report_survive(drawing->report))
        return false;

    /* A class may have hundreds of subclasses, which fit better in a column than in a row. */
    dot_begin(&drawing->dot, has_subclasses ? DOT_LEFT : DOT_UP,
              class_name(drawing->python, class));
    for (size_t i = 0; i < classes.count; i++) {
        bool is_subject = classes.items[i].address == class->address;
        if (!draw_class(drawing, &classes.items[i], is_subject ? DOT_SUBJECT : DOT_ROOT, i + 1))
            return false;
    }
    if (!draw_class(drawing, class, DOT_SUBJECT, 0) ||
        (has_subclasses && !draw_descendants(drawing, class, &classes)))
        return false;
    vector_for_each (each, &classes) {
        if (!draw_bases(drawing, each))
            return false;
    }
    return draw_metatype(drawing, class);
}
