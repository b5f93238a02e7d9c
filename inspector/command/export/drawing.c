#include "command/export/drawing.h"

#include "base/utf8.h"
#include "command/export/destination.h"
#include "command/export/dot_options.h"

bool drawing_is_wanted(const struct request *request)
{
    return request_flag(request, "dot") || request_flag(request, "output") ||
           request_flag(request, "values");
}

bool drawing_start(struct drawing *drawing, struct request *request)
{
    drawing->request = request;
    if (!request_flag(request, "dot"))
        return fail(ERROR_USAGE, "%s is for a graph; add --dot",
                    request_flag(request, "output") ? "-o" : "--values");
    return !request_flag(request, "output") || destination_create(request, &drawing->file);
}

void drawing_free(struct drawing *drawing)
{
    if (drawing->is_in_report)
        report_end_string(drawing->request->report);
    export_file_close(&drawing->file);
    text_free(&drawing->dot);
    address_map_free(&drawing->drawn);
}

static bool write_dot(struct drawing *drawing)
{
    struct report *report = drawing->request->report;
    struct text *dot = &drawing->dot;
    if (!text_check(dot))
        return false;
    if (drawing->file.output.path) {
        text_append_bytes(&drawing->file.pending, dot->bytes, dot->length);
    } else if (report_is_json(report)) {
        if (!drawing->is_in_report)
            report_begin_string(report, "dot");
        drawing->is_in_report = true;
        report_append_string(report, dot->bytes, dot->length);
    } else {
        report_raw(report, dot->bytes, dot->length);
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
    *id = UINT64_C(1) << 63 | drawing->drawn.count; /* which no address is */
    struct dot_node node = {.id = *id, .role = DOT_REMARK, .title = text_string(&words)};
    return text_check(&words) && drawing_add(drawing, &node);
}

bool drawing_finish(struct drawing *drawing)
{
    struct report *report = drawing->request->report;
    dot_end(&drawing->dot);
    if (!write_dot(drawing))
        return false;
    if (!drawing->file.output.path)
        return true;
    if (!destination_publish(drawing->request, &drawing->file))
        return false;
    report_line(report, STYLE_PLAIN, "Saved the graph to %s", drawing->file.output.path);
    return true;
}
