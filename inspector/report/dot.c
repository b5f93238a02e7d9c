#include "report/dot.h"

#include "base/escape.h"

#include <string.h>

enum {
    LONGEST_LINE = 100
};

/*
 * A label is XML, which has no place for U+FFFE and U+FFFF. Graphviz then reads its backslashes,
 * and would put a node's id in the place of \N.
 */
static void append_words(struct text *out, const char *words)
{
    static const char *const markup[][2] = {
        {"&", "&amp;"},
        {"<", "&lt;"},
        {">", "&gt;"},
        {"\"", "&quot;"},
        {"]", "&#93;"},
        {"\\", "\\\\"},
        {"\xef\xbf\xbe", "\\\\ufffe"},
        {"\xef\xbf\xbf", "\\\\uffff"},
    };
    SCOPED_TEXT(line);
    escape_bytes(&line, words, strlen(words), ESCAPE_CONTROLS);
    text_shorten(&line, LONGEST_LINE);
    out->failed |= line.failed;
    for (const char *next = text_string(&line); *next;) {
        size_t i = 0;
        while (i < COUNT_OF(markup) && strncmp(next, markup[i][0], strlen(markup[i][0])) != 0)
            i++;
        if (i < COUNT_OF(markup)) {
            text_append(out, markup[i][1]);
            next += strlen(markup[i][0]);
        } else {
            text_append_char(out, *next++);
        }
    }
}

/* An empty element is a syntax error. */
static void append_row(struct text *out, const char *opening, const char *words,
                       const char *closing)
{
    if (!words || !*words)
        return;
    text_printf(out, "<tr><td>%s", opening);
    append_words(out, words);
    text_printf(out, "%s</td></tr>", closing);
}

void dot_begin(struct text *out, enum dot_direction direction, const char *caption)
{
    static const char *const directions[] = {
        [DOT_DOWN] = "TB", [DOT_RIGHT] = "LR", [DOT_UP] = "BT", [DOT_LEFT] = "RL"};
    text_printf(out,
                "digraph obhead {\n"
                "  graph [rankdir=%s, pad=0.25, nodesep=0.3, ranksep=0.35, fontname=Helvetica, "
                "fontsize=13, fontcolor=\"#24292f\", labelloc=t, label=<",
                directions[direction]);
    append_words(out, caption);
    text_append(out, "<br/> >];\n"
                     "  node [shape=box, style=\"rounded,filled\", margin=\"0.14,0.05\", "
                     "fontname=Helvetica, fontsize=11, fontcolor=\"#24292f\"];\n"
                     "  edge [color=\"#6e7781\", arrowsize=0.7, fontname=Courier, fontsize=11, "
                     "fontcolor=\"#0550ae\"];\n");
}

void dot_node(struct text *out, const struct dot_node *node)
{
    static const char *const looks[] = {
        [DOT_PLAIN] = "color=\"#8c959f\", fillcolor=\"#f6f8fa\"",
        [DOT_SUBJECT] = "color=\"#bf8700\", fillcolor=\"#fff8c5\", penwidth=2",
        [DOT_ROOT] = "color=\"#218bff\", fillcolor=\"#ddf4ff\"",
        [DOT_REMARK] = "color=\"#8c959f\", style=\"rounded,dashed\"",
    };
    bool is_remark = node->role == DOT_REMARK;
    text_printf(out, "  n%" PRIx64 " [%s, label=<<table border=\"0\" cellspacing=\"0\">", node->id,
                looks[node->role]);
    append_row(out, is_remark ? "<i>" : "<b>", *node->title ? node->title : " ",
               is_remark ? "</i>" : "</b>");
    append_row(out, "", node->detail, "");
    append_row(out, "<font point-size=\"9\" color=\"#57606a\">", node->footnote, "</font>");
    text_append(out, "</table>>];\n");
}

void dot_edge(struct text *out, uint64_t from, uint64_t to, enum dot_line line, const char *label)
{
    static const char *const styles[] = {
        [DOT_SOLID] = "solid", [DOT_DASHED] = "dashed", [DOT_DOTTED] = "dotted"};
    text_printf(out, "  n%" PRIx64 " -> n%" PRIx64 " [style=%s", from, to, styles[line]);
    if (*label) {
        text_append(out, ", label=< ");
        append_words(out, label);
        text_append(out, " >");
    }
    text_append(out, "];\n");
}

void dot_end(struct text *out)
{
    text_append(out, "}\n");
}
