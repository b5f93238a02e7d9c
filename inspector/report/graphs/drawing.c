#include "report/graphs/drawing.h"

#include "base/utf8.h"

void drawing_free(struct drawing *drawing)
{
    if (drawing->is_in_report)
        report_end_content(drawing->report);
    export_file_close(&drawing->file);
    text_free(&drawing->dot);
    address_map_free(&drawing->drawn);
}

static bool write_dot(struct drawing *drawing)
{

    struct text *dot = &drawing->dot;
    if (!text_check(dot))
        return false;
    if (drawing->file.output.path) {
        text_append_bytes(&drawing->file.pending, dot->bytes, dot->length);
    } else {
        if (!drawing->is_in_report)
            report_begin_content(drawing->report, "dot", drawing->shows_values);
        drawing->is_in_report = true;
        report_append(drawing->report, dot->bytes, dot->length);
    }
    text_truncate(dot, 0);
    return export_file_drain(&drawing->file);
}

bool drawing_add(struct drawing *drawing, const struct dot_node *node)
{
    dot_node(&drawing->dot, node);
    return address_map_put(&drawing->drawn, node->id, drawing) &&
           (drawing->dot.length < PIECE_BYTES || write_dot(drawing));
}

bool drawing_remark(struct drawing *drawing, uint64_t *id, const char *format, ...)
{
    SCOPED_TEXT(words);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&words, format, arguments);
    va_end(arguments);
    *id = UINT64_C(1) << 63 | drawing->drawn.count; /* no address has this bit */
    struct dot_node node = {.id = *id, .role = DOT_REMARK, .title = text_string(&words)};
    return text_check(&words) && drawing_add(drawing, &node);
}

bool drawing_finish(struct drawing *drawing)
{

    dot_end(&drawing->dot);
    return write_dot(drawing);
}
