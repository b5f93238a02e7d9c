#include "command/threads/frame_report.h"

enum {
    LEVEL_WIDTH = 5 /* "#12  " */
};

static void report_names(struct report *report, const char *key, const struct stack_frame *frame,
                         enum variable_role role)
{
    report_begin_list(report, key);
    for (size_t i = 0; i < frame->local_count; i++) {
        if (frame->locals[i].role == role)
            report_string(report, NULL, frame->locals[i].name);
    }
    report_end(report);
}

void frame_report_locals(struct value_printer *values, const struct stack_frame *frame, int indent)
{
    static const char *const roles[] = {
        [ROLE_ARGUMENT] = "arg", [ROLE_LOCAL] = "", [ROLE_FREE] = "free"};
    struct report *report = values->request->report;
    report_begin_record(report, "locals");
    for (size_t i = 0; i < frame->local_count; i++) {
        const struct frame_local *local = &frame->locals[i];
        report_span(report, STYLE_FAINT, "%*s%-5s", indent, "", roles[local->role]);
        report_span(report, STYLE_NAME, "%s", local->name);
        report_span(report, STYLE_PLAIN, " = ");
        value_print(values, local->name, local->value);
        report_line_end(report);
    }
    report_end(report);
    report_names(report, "arguments", frame, ROLE_ARGUMENT);
    report_names(report, "free_variables", frame, ROLE_FREE);
}

static const char *statement_of(const struct stack_frame *frame)
{
    const struct source_file *file = frame->code->source;
    const char *line = file ? source_text(file, frame->line) : NULL;
    return line ? line + strspn(line, " \t\f") : NULL;
}

static const char *doubt_of(const struct source_file *file)
{
    if (file && file->has_changed)
        return "changed";
    return file && file->is_newer ? "newer" : NULL;
}

static void report_inlined_calls(struct report *report, const struct frame_code *code, int indent)
{
    report_begin_list(report, "inlined");
    for (size_t i = 0; i < code->inlined_count; i++) {
        const struct inlined_call *call = &code->inlined[i];
        report_begin_record(report, NULL);
        report_string(report, "function", call->function);
        report_string(report, "file", call->line.file);
        report_integer(report, "line", call->line.line);
        report_end(report);
        report_span(report, STYLE_FAINT, "%*s%-*s", indent, "", LEVEL_WIDTH, "C");
        report_span(report, STYLE_PLAIN, "%s", call->function);
        report_line(report, STYLE_FAINT, "  %s:%d  (inlined)", call->line.file, call->line.line);
    }
    report_end(report);
}

static void report_keys(struct report *report, const struct stack_frame *frame)
{
    const struct frame_code *code = frame->code;
    report_string(report, "function", code->function);
    report_string(report, "file", code->file);
    if (frame->line == NO_LINE)
        report_null(report, "line");
    else
        report_integer(report, "line", frame->line);
    if (code->is_native) {
        report_boolean(report, "native", true);
        report_address(report, "pc", code->pc);
        report_string(report, "module", code->symbol.module);
        return;
    }
    report_integer(report, "level", (int64_t)frame->level);
    report_string(report, "qualname", code->qualname);
    report_string(report, "source", statement_of(frame));
    report_string(report, "source_doubt", doubt_of(code->source));
}

static void report_native_line(struct report *report, const struct stack_frame *frame, int indent)
{
    const struct frame_code *code = frame->code;
    enum style style = code->is_interpreters ? STYLE_FAINT : STYLE_PLAIN;
    report_span(report, STYLE_FAINT, "%*s%-*s", indent, "", LEVEL_WIDTH, "C");
    if (code->function)
        report_span(report, style, "%s", code->function);
    else
        report_span(report, style, ADDRESS, code->pc);
    if (code->file)
        report_span(report, STYLE_FAINT, "  %s:%d", code->file, frame->line);
    else if (code->symbol.module)
        report_span(report, STYLE_FAINT, "  in %s", code->symbol.module);
    report_line_end(report);
}

static void report_python_lines(struct report *report, const struct stack_frame *frame, int indent)
{
    const struct frame_code *code = frame->code;
    const char *statement = statement_of(frame);
    report_span(report, STYLE_FAINT, "%*s#%-*zu ", indent, "", LEVEL_WIDTH - 2, frame->level);
    report_span(report, STYLE_TYPE, "%s", code->qualname ? code->qualname : code->function);
    report_span(report, STYLE_PLAIN, "  %s", code->file);
    if (frame->line != NO_LINE)
        report_span(report, STYLE_PLAIN, ":%d", frame->line);
    if (code->source && code->source->has_changed)
        report_span(report, STYLE_WARNING, "  (the file has changed)");
    else if (code->source && code->source->is_newer)
        report_span(report, STYLE_WARNING, "  (" NEWER_FILE_WARNING ")");
    report_line_end(report);
    if (statement)
        report_line(report, STYLE_FAINT, "%*s%s", indent + LEVEL_WIDTH + 2, "", statement);
}

void frame_report(struct value_printer *values, const struct stack_frame *frame, int indent)
{
    struct report *report = values->request->report;
    /* In text, the helpers that CPython inlines into its calls would only be noise. */
    if (frame->code->is_native && (report_is_json(report) || !frame->code->is_interpreters))
        report_inlined_calls(report, frame->code, indent);
    if (report_is_json(report))
        report_keys(report, frame);
    else if (frame->code->is_native)
        report_native_line(report, frame, indent);
    else
        report_python_lines(report, frame, indent);
    if (frame->locals)
        frame_report_locals(values, frame, indent + LEVEL_WIDTH - 1);
}

void frame_report_all(struct value_printer *values, const char *key, const stack_frames *frames,
                      int indent)
{
    struct report *report = values->request->report;
    size_t folded = 0;
    report_begin_list(report, key);
    vector_for_each (frame, frames) {
        folded += frame->is_folded;
        if (frame->is_folded)
            continue;
        if (folded)
            report_line(report, STYLE_WARNING,
                        "%*s…    %zu more frames repeat those above; --all shows them", indent, "",
                        folded);
        folded = 0;
        report_begin_record(report, NULL);
        frame_report(values, frame, indent);
        report_end(report);
    }
    report_end(report);
}
