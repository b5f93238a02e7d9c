/* Writes nodes and edges in Graphviz's DOT language, with one style, and escapes every string. */
#pragma once

#include "base/text.h"

enum dot_role {
    DOT_PLAIN,
    DOT_SUBJECT, /* what was asked about */
    DOT_ROOT,    /* where a path or a lineage starts */
    DOT_REMARK,  /* a note, not an object */
};

/* `detail` and `footnote` may be NULL or empty. */
struct dot_node {
    uint64_t id;
    enum dot_role role;
    const char *title;
    const char *detail;
    const char *footnote;
};

enum dot_line {
    DOT_SOLID,
    DOT_DASHED,
    DOT_DOTTED,
};

enum dot_direction {
    DOT_DOWN,
    DOT_RIGHT,
    DOT_UP,
    DOT_LEFT,
};

void dot_begin(struct text *out, enum dot_direction direction, const char *caption);
void dot_node(struct text *out, const struct dot_node *node);
void dot_edge(struct text *out, uint64_t from, uint64_t to, enum dot_line line, const char *label);
void dot_end(struct text *out);
