/* Reports the result of `layout --check`. */
#include "command/builds/layout_report.h"
#include "layout/check.h"

static void begin_extension_difference(struct report *report, const struct layout_check *check,
                                       const char *kind)
{
    report_begin_record(report, NULL, true);
    report_null(report, "struct");
    report_string(report, "kind", kind);
    report_null(report, "field");
    report_string(report, "_extension", check->extension->path);
    report_string(report, "_interpreter", check->interpreter->path);
}

/* Reports an extension's other version and missing symbols. Returns whether there are any. */
static bool report_extension(struct report *report, const struct layout_check *check)
{
    const struct missing_symbols *missing = &check->missing;
    if (check->other_series) {
        begin_extension_difference(report, check, "version");
        report_string(report, "evidence", check->series_is_from_name ? "name" : "headers");
        report_format(report, "extension", "3.%u", check->other_series);
        report_format(report, "interpreter", "3.%u", check->interpreter->layout.series);
        report_sentence(report, STYLE_WARNING,
                        "By its {evidence}, {_extension} is for Python {extension}; {_interpreter} "
                        "is {interpreter}.");
        report_end(report);
    }
    if (missing->names.count && missing->unseen_library)
        report_incomplete(report,
                          "%s does not export %s, and %s, which may, cannot be read here; "
                          "put its folder in LD_LIBRARY_PATH",
                          check->interpreter->path, missing->names.items[0],
                          missing->unseen_library);
    if (!missing->names.count || missing->unseen_library)
        return check->other_series;
    begin_extension_difference(report, check, "symbols");
    report_strings(report, "symbols", missing->names.items, missing->names.count);
    report_sentence(
        report, STYLE_WARNING,
        "{_extension} needs what {_interpreter} does not export:{symbols* \n  {@name}|}");
    report_end(report);
    return true;
}

static void report_pair(struct report *report, const struct layout_check *check,
                        const struct struct_pair *pair)
{
    /* A tag and its typedef name are one struct, which a summary need not repeat. */
    const char *twin = report_is_summary(report) ? layout_check_twin(check, pair) : NULL;
    report_record (report, "_heading") {
        report_string(report, "name", pair->name);
        report_string(report, "twin", twin);
        report_sentence(report, STYLE_PLAIN, "{name@heading}{twin?: as {twin}}");
    }
    if (!twin)
        layout_report_differences(report, pair->name, &check->comparison);
}

static void report_verdict(struct report *report, const struct layout_check *check,
                           int64_t differing, bool differs)
{
    report_integer(report, "compared", (int64_t)check->pairs.count);
    report_integer(report, "_differing", differing);
    report_string(report, "_checked", check->checked->path);
    report_string(report, "_baseline", check->baseline->path);
    if (check->extension) {
        report_boolean(report, "stable_abi", check->comparison.strictness == COMPARE_PLACES);
        report_string(report, "_extension", check->extension->path);
    }
    if (!differs) {
        report_sentence(report, STYLE_PLAIN,
                        "{_checked}{stable_abi?, by the stable ABI,} agrees with {_baseline} on "
                        "{compared} struct{compared:s}.");
        return;
    }
    report_check_failed(report);
    report_paragraph(report);
    report_sentence(report, STYLE_WARNING,
                    "{_differing?{_differing} of {compared} struct{compared:s} changed from "
                    "{_baseline} to {_checked}.}");
    report_sentence(report, STYLE_PLAIN,
                    "{_extension?{_extension} was compiled for another Python; rebuild it with "
                    "this one's headers.}");
}

bool layout_report_check(struct report *report, struct layout_input *checked,
                         struct layout_input *baseline, const struct_names *names, bool expands)
{
    CLEANUP(layout_check_free)
    struct layout_check check = {.checked = checked, .baseline = baseline};
    if (!layout_check_start(&check, names))
        return false;
    layout_report_source(report, checked->is_stripped ? checked : baseline);
    report_begin_list(report, "differences");
    bool differs = report_extension(report, &check);
    int64_t differing = 0;
    vector_for_each (pair, &check.pairs) {
        if (!compare_structs(&check.comparison, pair->old, pair->new))
            return false;
        differing += check.comparison.differences.count > 0;
        if (check.comparison.differences.count)
            report_pair(report, &check, pair);
    }
    report_end(report);
    report_map (report, "structs")
        vector_for_each (pair, &check.pairs)
            if (pair->new && !report_is_summary(report))
                layout_report_struct(report, &(struct catalog_entry){pair->name, pair->new},
                                     expands);
    report_verdict(report, &check, differing, differs || differing);
    return true;
}
