/* Graphs for Graphviz, written piece by piece to a report or to a file. */
#pragma once

#include "base/address_map.h"
#include "heap/holders/shortest_paths.h"
#include "object/class.h"
#include "report/dot.h"
#include "report/export_file.h"
#include "report/report.h"

/* Set `report`, `python` and the options, and zero the rest. */
struct drawing {
    struct report *report; /* gets any damage, and the graph unless `file` has been created */
    struct python *python;
    struct export_file file;
    uint64_t limit; /* the most subclasses, referrers or paths to draw */
    bool shows_values;

    struct text dot;          /* the part that has not been written yet */
    bool is_in_report;        /* the report's content has begun, and must be ended */
    struct address_map drawn; /* the ids of its nodes */
};

/* Each of these draws one whole graph. Call drawing_finish() afterwards. */
MUST_CHECK bool draw_class_graph(struct drawing *drawing, const struct class *class,
                                 bool has_subclasses);
MUST_CHECK bool draw_referrer_graph(struct drawing *drawing, struct heap *heap,
                                    struct object object);
MUST_CHECK bool draw_object_paths(struct drawing *drawing, struct graph *graph, object_id id);
MUST_CHECK bool draw_instance_paths(struct drawing *drawing, struct graph *graph,
                                    const struct class *class, id_list *instances);
MUST_CHECK bool drawing_finish(struct drawing *drawing);
void drawing_free(struct drawing *drawing);

static inline bool drawing_has(const struct drawing *drawing, uint64_t id)
{
    return address_map_get(&drawing->drawn, id);
}

MUST_CHECK bool drawing_add(struct drawing *drawing, const struct dot_node *node);

/* Adds a node that holds only words, and sets `*id` to its id. */
MUST_CHECK bool drawing_remark(struct drawing *drawing, uint64_t *id, const char *format, ...)
    PRINTF_LIKE(3, 4);
