/* Pictures as JSON and as lines. */
#include "command/threads/picture.h"

enum {
    LEVEL_WIDTH = 5 /* "#12  " */
};

static void report_local_keys(struct report *report, const struct frame_picture *picture)
{
    report_begin_record(report, "locals");
    for (size_t i = 0; i < picture->local_count; i++)
        kept_ref_report(report, picture->locals[i].name, picture->locals[i].value);
    report_end(report);

    static const struct {
        const char *key;
        enum variable_role role;
    } lists[] = {{"arguments", ROLE_ARGUMENT}, {"free_variables", ROLE_FREE}};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        report_begin_list(report, lists[list].key);
        for (size_t i = 0; i < picture->local_count; i++) {
            if (picture->locals[i].role == lists[list].role)
                report_string(report, NULL, picture->locals[i].name);
        }
        report_end(report);
    }
}

void picture_report_locals(struct report *report, const struct frame_picture *picture, int indent)
{
    static const char *const roles[] = {
        [ROLE_ARGUMENT] = "arg", [ROLE_LOCAL] = "", [ROLE_FREE] = "free"};
    if (report_is_json(report)) {
        report_local_keys(report, picture);
        return;
    }
    for (size_t i = 0; i < picture->local_count; i++) {
        const struct local_picture *local = &picture->locals[i];
        report_span(report, STYLE_FAINT, "%*s%-5s", indent, "", roles[local->role]);
        report_span(report, STYLE_NAME, "%s", local->name);
        report_line(report, STYLE_PLAIN, " = %s", text_string(&local->value->repr));
    }
}

static const char *statement_of(const struct frame_picture *picture)
{
    const struct source_file *file = picture->code->source;
    const char *line = file ? source_text(file, picture->line) : NULL;
    return line ? line + strspn(line, " \t\f") : NULL;
}

static const char *doubt_of(const struct source_file *file)
{
    if (file && file->has_changed)
        return "changed";
    return file && file->is_newer ? "newer" : NULL;
}

static void report_inlined_calls(struct report *report, const struct code_picture *code, int indent)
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

static void report_keys(struct report *report, const struct frame_picture *picture)
{
    const struct code_picture *code = picture->code;
    report_string(report, "function", code->function);
    report_string(report, "file", code->file);
    if (picture->line == NO_LINE)
        report_null(report, "line");
    else
        report_integer(report, "line", picture->line);
    if (code->is_native) {
        report_boolean(report, "native", true);
        report_address(report, "pc", code->pc);
        report_string(report, "module", code->symbol.module);
        return;
    }
    report_integer(report, "level", (int64_t)picture->level);
    report_string(report, "qualname", code->qualname);
    report_string(report, "source", statement_of(picture));
    report_string(report, "source_doubt", doubt_of(code->source));
}

static void report_native_line(struct report *report, const struct frame_picture *picture,
                               int indent)
{
    const struct code_picture *code = picture->code;
    enum style style = code->is_interpreters ? STYLE_FAINT : STYLE_PLAIN;
    report_span(report, STYLE_FAINT, "%*s%-*s", indent, "", LEVEL_WIDTH, "C");
    if (code->function)
        report_span(report, style, "%s", code->function);
    else
        report_span(report, style, ADDRESS, code->pc);
    if (code->file)
        report_span(report, STYLE_FAINT, "  %s:%d", code->file, picture->line);
    else if (code->symbol.module)
        report_span(report, STYLE_FAINT, "  in %s", code->symbol.module);
    report_line_end(report);
}

static void report_python_lines(struct report *report, const struct frame_picture *picture,
                                int indent)
{
    const struct code_picture *code = picture->code;
    const char *statement = statement_of(picture);
    report_span(report, STYLE_FAINT, "%*s#%-*zu ", indent, "", LEVEL_WIDTH - 2, picture->level);
    report_span(report, STYLE_TYPE, "%s", code->qualname ? code->qualname : code->function);
    report_span(report, STYLE_PLAIN, "  %s", code->file);
    if (picture->line != NO_LINE)
        report_span(report, STYLE_PLAIN, ":%d", picture->line);
    if (code->source && code->source->has_changed)
        report_span(report, STYLE_WARNING, "  (the file has changed)");
    else if (code->source && code->source->is_newer)
        report_span(report, STYLE_WARNING, "  (" NEWER_FILE_WARNING ")");
    report_line_end(report);
    if (statement)
        report_line(report, STYLE_FAINT, "%*s%s", indent + LEVEL_WIDTH + 2, "", statement);
}

void picture_report(struct report *report, const struct frame_picture *picture, int indent)
{
    /* In text, the helpers that CPython inlines into its calls would only be noise. */
    if (picture->code->is_native && (report_is_json(report) || !picture->code->is_interpreters))
        report_inlined_calls(report, picture->code, indent);
    if (report_is_json(report))
        report_keys(report, picture);
    else if (picture->code->is_native)
        report_native_line(report, picture, indent);
    else
        report_python_lines(report, picture, indent);
    if (picture->locals)
        picture_report_locals(report, picture, indent + LEVEL_WIDTH - 1);
}

void picture_report_all(struct report *report, const char *key, const frame_pictures *frames,
                        int indent)
{
    size_t folded = 0;
    report_begin_list(report, key);
    vector_for_each (picture, frames) {
        folded += picture->is_folded;
        if (picture->is_folded)
            continue;
        if (folded)
            report_line(report, STYLE_WARNING,
                        "%*s…    %zu more frames repeat those above; --all shows them", indent, "",
                        folded);
        folded = 0;
        report_begin_record(report, NULL);
        picture_report(report, picture, indent);
        report_end(report);
    }
    report_end(report);
}
