/* A graph for Graphviz on its way to the output, or to the file that -o names. */
#pragma once

#include "base/address_map.h"
#include "command/command.h"
#include "report/dot.h"
#include "report/export_file.h"

struct drawing {
    struct request *request;
    struct export_file file;
    struct text dot;          /* the part that has not been written yet */
    bool is_in_report;        /* the report's string has begun, and must be ended */
    struct address_map drawn; /* the ids of its nodes */
};

/* `drawing` starts zeroed. */
MUST_CHECK bool drawing_start(struct drawing *drawing, struct request *request);
void drawing_free(struct drawing *drawing);

static inline bool drawing_has(const struct drawing *drawing, uint64_t id)
{
    return address_map_get(&drawing->drawn, id);
}

MUST_CHECK bool drawing_add(struct drawing *drawing, const struct dot_node *node);

/* A node of words alone, whose id is in `*id`. */
MUST_CHECK bool drawing_remark(struct drawing *drawing, uint64_t *id, const char *format, ...)
    PRINTF_LIKE(3, 4);
MUST_CHECK bool drawing_finish(struct drawing *drawing);
