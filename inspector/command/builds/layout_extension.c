/* What tells that an extension is not for an interpreter, though all their structs agree. */
#include "command/builds/layout.h"
#include "layout/interpreter.h"
#include "layout/linkage.h"
#include "layout/series.h"

static void begin_difference(struct report *report, const char *kind)
{
    report_begin_record(report, NULL);
    report_null(report, "struct");
    report_string(report, "kind", kind);
    report_null(report, "field");
}

/* Two series may agree on every struct that an extension uses, but not on what its macros do. */
static bool report_other_series(struct report *report, const struct layout_input *extension,
                                const struct layout_input *interpreter, bool is_stable)
{
    unsigned expected = interpreter->layout.series;
    unsigned series = series_of_file_name(extension->path);
    const char *evidence = "name";
    if (expected && (!series || series == expected)) {
        series = is_stable ? 0 : series_of_other_headers(extension->binary, expected);
        evidence = "headers";
    }
    if (!expected || !series)
        return false;
    begin_difference(report, "version");
    report_string(report, "evidence", evidence);
    report_format(report, "extension", "3.%u", series);
    report_format(report, "interpreter", "3.%u", expected);
    report_end(report);
    report_line(report, STYLE_WARNING, "By its %s, %s is for Python 3.%u; %s is 3.%u.", evidence,
                extension->path, series, interpreter->path, expected);
    return true;
}

static void report_missing(struct report *report, const struct layout_input *extension,
                           const struct layout_input *interpreter,
                           const struct missing_symbols *missing)
{
    begin_difference(report, "symbols");
    report_line(report, STYLE_WARNING, "%s needs what %s does not export:", extension->path,
                interpreter->path);
    report_begin_list(report, "symbols");
    vector_for_each (name, &missing->names) {
        report_string(report, NULL, *name);
        report_line(report, STYLE_NAME, "  %s", *name);
    }
    report_end(report);
    report_end(report);
}

bool layout_report_extension(struct report *report, const struct layout_input *extension,
                             const struct layout_input *interpreter, bool is_stable, bool *differs)
{
    CLEANUP(missing_symbols_free) struct missing_symbols missing = {0};
    /* A saved layout and a debug file list no exports. */
    if (interpreter->binary && binary_exports(interpreter->binary, INTERPRETER_EXPORT) &&
        !linkage_find_missing(extension->binary, interpreter->binary, &missing))
        return false;
    *differs = report_other_series(report, extension, interpreter, is_stable);
    if (!missing.names.count)
        return true;
    if (missing.unseen_library) {
        report_incomplete(report,
                          "%s does not export %s, and %s, which may, cannot be read here; "
                          "put its folder in LD_LIBRARY_PATH",
                          interpreter->path, missing.names.items[0], missing.unseen_library);
        return true;
    }
    report_missing(report, extension, interpreter, &missing);
    *differs = true;
    return true;
}
