#include "command/threads/frame_report.h"

enum {
    FRAME_INDENT = 2,
    LOCALS_INDENT = 4,
};

static const char python_frame[] =
    "{@faint #{level:<3}} {qualname@type?{qualname}|{function}}  {file}{line=?|:{line}}"
    "{source_doubt=changed?  {@warning (the file has changed)}}"
    "{source_doubt=newer?  {@warning (" NEWER_FILE_WARNING ")}}"
    "{source=?|\n       {source@faint}}";

static const char native_frame[] =
    "{@faint C}    {function?{function}|{pc?{pc}|0x0}}{@faint {file?  "
    "{file}:{line}|{module?  in {module}}}}";

static void report_names(struct report *report, const char *key, const struct stack_frame *frame,
                         enum variable_role role)
{
    report_list (report, key)
        for (size_t i = 0; i < frame->local_count; i++) {
            if (frame->locals[i].role == role)
                report_string(report, NULL, frame->locals[i].name);
        }
}

void frame_report_locals(struct value_cache *values, const struct stack_frame *frame)
{
    static const char *const roles[] = {
        [ROLE_ARGUMENT] = "arg", [ROLE_LOCAL] = "", [ROLE_FREE] = "free"};
    struct report *report = values->request->report;
    report_map (report, "locals")
        for (size_t i = 0; i < frame->local_count; i++) {
            const struct frame_local *local = &frame->locals[i];
            report_record (report, local->name) {
                value_add(values, local->value);
                report_string(report, "_role", roles[local->role]);
                report_string(report, "_name", local->name);
                report_sentence(report, STYLE_PLAIN, "{_role:<5@faint}{_name@name} = {repr}");
            }
        }
    if (report_wants(report, "arguments")) {
        report_names(report, "arguments", frame, ROLE_ARGUMENT);
        report_names(report, "free_variables", frame, ROLE_FREE);
    }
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

static void report_inlined_calls(struct report *report, const struct frame_code *code)
{
    report_list (report, "inlined")
        for (size_t i = 0; i < code->inlined_count; i++) {
            const struct inlined_call *call = &code->inlined[i];
            report_record (report, NULL) {
                report_string(report, "function", call->function);
                report_string(report, "file", call->line.file);
                report_integer(report, "line", call->line.line);
                report_sentence(report, STYLE_FAINT,
                                "C    {function@plain}  {file}:{line}  (inlined)");
            }
        }
}

void frame_report(struct report *report, const struct stack_frame *frame)
{
    const struct frame_code *code = frame->code;
    /* In a summary, the helpers that CPython inlines into its calls would only be noise. */
    if (code->is_native && !(code->is_interpreters && report_is_summary(report)))
        report_inlined_calls(report, code);
    report_string(report, "function", code->function);
    report_string(report, "file", code->file);
    report_integer_or_null(report, "line", frame->line != NO_LINE, frame->line);
    if (code->is_native) {
        report_boolean(report, "native", true);
        report_address(report, "pc", code->pc);
        report_string(report, "module", code->symbol.module);
        report_sentence(report, code->is_interpreters ? STYLE_FAINT : STYLE_PLAIN, native_frame);
        return;
    }
    report_integer(report, "level", (int64_t)frame->level);
    report_string(report, "qualname", code->qualname);
    report_data(report, "source", report_is_redacted(report) ? NULL : statement_of(frame));
    report_string(report, "source_doubt", doubt_of(code->source));
    report_sentence(report, STYLE_PLAIN, python_frame);
}

void frame_report_all(struct value_cache *values, const char *key, const stack_frames *frames)
{
    struct report *report = values->request->report;
    int64_t folded = 0;
    report_list (report, key) {
        report_indent(report, FRAME_INDENT);
        vector_for_each (frame, frames) {
            folded += frame->is_folded;
            if (frame->is_folded)
                continue;
            report_record (report, NULL) {
                if (folded) {
                    report_integer(report, "_folded", folded);
                    report_sentence(
                        report, STYLE_WARNING,
                        "…    {_folded} more frames repeat those above; --all shows them");
                }
                folded = 0;
                frame_report(report, frame);
                report_indent(report, LOCALS_INDENT);
                if (frame->locals)
                    frame_report_locals(values, frame);
            }
        }
    }
}
