#include "layout/check.h"

#include "layout/interpreter.h"
#include "layout/series.h"

void layout_check_free(struct layout_check *check)
{
    catalog_destroy(check->listed);
    vector_free(&check->pairs);
    comparison_free(&check->comparison);
    missing_symbols_free(&check->missing);
}

static bool would_have(const struct layout_input *input, const char *name)
{
    return input->layout.is_exhaustive || catalog_entry_named(input->layout.structs, name);
}

static bool add_pair(struct layout_check *check, const char *name)
{
    struct struct_pair pair = {name, catalog_find(check->baseline->layout.structs, name),
                               catalog_find(check->checked->layout.structs, name)};
    if (pair.old && pair.new)
        return catalog_add_entry(check->listed, name, pair.old) && vector_push(&check->pairs, pair);
    return (!pair.old && !pair.new) || check->extension || !would_have(check->baseline, name) ||
           !would_have(check->checked, name) || vector_push(&check->pairs, pair);
}

static bool pair_named(struct layout_check *check, const struct_names *names)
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

/* Takes the names of the structs from one side, and reads those from the other. */
static bool pair_usual(struct layout_check *check)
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

static bool choose_strictness(struct layout_check *check)
{
    /* Under Py_LIMITED_API, Include/object.h only declares the type object. */
    static const char *const hidden = "_typeobject";
    struct layout_input *extension = check->extension;
    if (!extension)
        return true;
    if (!layout_input_read_named(extension, &hidden, 1))
        return false;
    bool is_stable =
        would_have(extension, hidden) && !catalog_find(extension->layout.structs, hidden);
    check->comparison.strictness = is_stable ? COMPARE_PLACES : COMPARE_MACHINE;
    return true;
}

/* Two series may agree on every struct that an extension uses, but not on what its macros do. */
static void check_series(struct layout_check *check)
{
    unsigned expected = check->interpreter->layout.series;
    unsigned series = series_of_file_name(check->extension->path);
    check->series_is_from_name = series && series != expected;
    if (check->series_is_from_name)
        check->other_series = expected ? series : 0;
    else if (expected && check->comparison.strictness != COMPARE_PLACES)
        check->other_series = series_of_other_headers(check->extension->binary, expected);
}

bool layout_check_start(struct layout_check *check, const struct_names *names)
{
    struct layout_input *checked = check->checked;
    struct layout_input *baseline = check->baseline;
    check->comparison.listed = check->listed = catalog_create();
    if (checked->layout.is_interpreter != baseline->layout.is_interpreter) {
        check->extension = checked->layout.is_interpreter ? baseline : checked;
        check->interpreter = checked->layout.is_interpreter ? checked : baseline;
    }
    if (!check->listed || !choose_strictness(check) ||
        !(names->count ? pair_named(check, names) : pair_usual(check)))
        return false;
    if (!check->pairs.count || (!names->count && !catalog_entry_count(check->listed)))
        return fail(ERROR_NOT_FOUND,
                    "there is nothing to compare: %s and %s have no struct in common; check that "
                    "they are the files you meant, and were built with -g",
                    checked->path, baseline->path);
    if (names->count || !check->extension || !check->extension->binary)
        return true;
    check_series(check);
    /* A saved layout and a debug file list no exports. */
    return !check->interpreter->binary ||
           !binary_exports(check->interpreter->binary, INTERPRETER_EXPORT) ||
           linkage_find_missing(check->extension->binary, check->interpreter->binary,
                                &check->missing);
}

const char *layout_check_twin(const struct layout_check *check, const struct struct_pair *pair)
{
    for (const struct struct_pair *earlier = check->pairs.items; earlier < pair; earlier++)
        if (pair->old && pair->new &&struct_equals(earlier->old, pair->old) &&
            struct_equals(earlier->new, pair->new))
            return earlier->name;
    return NULL;
}
