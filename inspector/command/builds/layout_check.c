#include "command/builds/layout.h"
#include "layout/catalog.h"
#include "layout/series.h"

struct pair {
    const char *name;
    const struct c_struct *old;
    const struct c_struct *new;
};

struct check {
    struct report *report;
    struct layout_input *checked;
    struct layout_input *baseline;
    struct layout_input *extension;   /* one of the two if the other is an interpreter, else NULL */
    struct layout_input *interpreter; /* the other one, then */
    struct catalog *listed;           /* the structs that both have */
    VECTOR(struct pair) pairs;
    struct comparison comparison;
    size_t differing; /* of the pairs */
    bool differs_otherwise;
};

static void check_free(struct check *check)
{
    catalog_destroy(check->listed);
    vector_free(&check->pairs);
    comparison_free(&check->comparison);
}

static bool records(const struct layout_input *input, const char *name)
{
    return input->layout.is_exhaustive || catalog_entry_named(input->layout.structs, name);
}

static bool add_pair(struct check *check, const char *name)
{
    struct pair pair = {name, catalog_find(check->baseline->layout.structs, name),
                        catalog_find(check->checked->layout.structs, name)};
    if (pair.old && pair.new)
        return catalog_add_entry(check->listed, name, pair.old) && vector_push(&check->pairs, pair);
    return (!pair.old && !pair.new) || check->extension || !records(check->baseline, name) ||
           !records(check->checked, name) || vector_push(&check->pairs, pair);
}

static bool pair_named(struct check *check, const struct_names *names)
{
    if (!layout_input_read_chosen(check->checked, names) ||
        !layout_input_read_chosen(check->baseline, names))
        return false;
    vector_for_each (name, names) {
        size_t count = check->pairs.count;
        if (!add_pair(check, *name))
            return false;
        if (check->pairs.count == count)
            return layout_input_require(check->checked, *name) &&
                   layout_input_require(check->baseline, *name);
    }
    return true;
}

/* One side says which structs there are, and the other is asked for those. */
static bool pair_usual(struct check *check)
{
    struct layout_input *leader = check->extension ? check->extension
                                  : check->baseline->binary && !check->checked->binary
                                      ? check->checked
                                      : check->baseline;
    struct layout_input *follower = leader == check->baseline ? check->checked : check->baseline;
    if (!layout_input_read_default(leader))
        return false;
    CLEANUP(vector_free) struct_names names = {0};
    for (size_t index = 0; index < catalog_entry_count(leader->layout.structs); index++) {
        const char *name = catalog_entry_at(leader->layout.structs, index)->name;
        /* An extension's own `state` or `block` has nothing to do with the interpreter's. */
        if ((!check->extension || is_pythons_name(name)) && !vector_push(&names, name))
            return false;
    }
    if (!layout_input_read_named(follower, names.items, names.count))
        return false;
    if (!check->extension && (!layout_input_require_debug_info(leader, "this check") ||
                              !layout_input_require_debug_info(follower, "this check")))
        return false;
    vector_for_each (name, &names)
        if (!add_pair(check, *name))
            return false;
    return true;
}

static bool choose_strictness(struct check *check)
{
    /* Under Py_LIMITED_API, Include/object.h only declares the type object. */
    static const char *const hidden = "_typeobject";
    struct layout_input *extension = check->extension;
    if (!extension)
        return true;
    if (!layout_input_read_named(extension, &hidden, 1))
        return false;
    bool is_stable = records(extension, hidden) && !catalog_find(extension->layout.structs, hidden);
    check->comparison.strictness = is_stable ? COMPARE_PLACES : COMPARE_MACHINE;
    return true;
}

static bool report_pair(struct check *check, const struct pair *pair)
{
    if (!compare_structs(&check->comparison, pair->old, pair->new))
        return false;
    if (!check->comparison.differences.count)
        return true;
    check->differing++;
    /* A tag and its typedef name are one struct, which a person need not read twice. */
    const char *twin = NULL;
    for (const struct pair *earlier = check->pairs.items; earlier < pair && !twin; earlier++)
        if (pair->new != NULL && pair->old != NULL &&struct_equals(earlier->old, pair->old) &&
            struct_equals(earlier->new, pair->new))
            twin = earlier->name;
    report_span(check->report, STYLE_HEADING, "%s", pair->name);
    if (twin && !report_is_json(check->report)) {
        report_line(check->report, STYLE_PLAIN, ": as %s", twin);
        return true;
    }
    report_line_end(check->report);
    layout_report_differences(check->report, pair->name, &check->comparison);
    return true;
}

static void report_verdict(const struct check *check)
{
    struct report *report = check->report;
    size_t count = check->pairs.count;
    const char *plural = count == 1 ? "" : "s";
    bool is_stable = check->comparison.strictness == COMPARE_PLACES;
    report_integer(report, "compared", (int64_t)count);
    if (check->extension)
        report_boolean(report, "stable_abi", is_stable);
    if (!check->differing && !check->differs_otherwise) {
        report_line(report, STYLE_PLAIN, "%s%s agrees with %s on %zu struct%s.",
                    check->checked->path, is_stable ? ", by the stable ABI," : "",
                    check->baseline->path, count, plural);
        return;
    }
    report_check_failed(report);
    report_line_end(report);
    if (check->differing)
        report_line(report, STYLE_WARNING, "%zu of %zu struct%s changed from %s to %s.",
                    check->differing, count, plural, check->baseline->path, check->checked->path);
    if (check->extension)
        report_line(report, STYLE_PLAIN,
                    "%s was compiled for another Python; rebuild it with this one's headers.",
                    check->extension->path);
}

bool layout_report_check(struct report *report, struct layout_input *checked,
                         struct layout_input *baseline, const struct_names *names, bool expands)
{
    CLEANUP(check_free)
    struct check check = {report, checked, baseline, .listed = catalog_create()};
    check.comparison.listed = check.listed;
    if (checked->layout.is_interpreter != baseline->layout.is_interpreter) {
        check.extension = checked->layout.is_interpreter ? baseline : checked;
        check.interpreter = checked->layout.is_interpreter ? checked : baseline;
    }
    if (!check.listed || !choose_strictness(&check) ||
        !(names->count ? pair_named(&check, names) : pair_usual(&check)))
        return false;
    if (!check.pairs.count || (!names->count && !catalog_entry_count(check.listed)))
        return fail(ERROR_NOT_FOUND,
                    "there is nothing to compare: %s and %s have no struct in common; check that "
                    "they are the files you meant, and were built with -g",
                    checked->path, baseline->path);

    layout_report_source(report, checked->is_stripped    ? checked
                                 : baseline->is_stripped ? baseline
                                                         : NULL);
    report_begin_list(report, "differences");
    if (!names->count && check.extension && check.extension->binary &&
        !layout_report_extension(report, check.extension, check.interpreter,
                                 check.comparison.strictness == COMPARE_PLACES,
                                 &check.differs_otherwise))
        return false;
    vector_for_each (pair, &check.pairs)
        if (!report_pair(&check, pair))
            return false;
    report_end(report);
    report_begin_record(report, "structs");
    vector_for_each (pair, &check.pairs)
        if (report_is_json(report) && pair->new)
            layout_report_struct(report, &(struct catalog_entry){pair->name, pair->new}, expands);
    report_end(report);
    report_verdict(&check);
    return true;
}
