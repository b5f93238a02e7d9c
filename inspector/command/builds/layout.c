/* The `layout` command: shows, saves or checks how a build lays out its structs. */
#include "command/builds/layout_report.h"

#include <string.h>

/* What the command shows of an interpreter when no struct is named. */
static const char *const object_model[] = {
    "PyObject",      "PyVarObject",      "PyGC_Head",     "PyTypeObject", "PyHeapTypeObject",
    "PyDictObject",  "PyDictKeysObject", "PyDictValues",  "PyLongObject", "PyFloatObject",
    "PyASCIIObject", "PyUnicodeObject",  "PyTupleObject", "PyListObject",
};

static bool is_listed(const struct_names *names, const char *name)
{
    vector_for_each (listed, names)
        if (strcmp(*listed, name) == 0)
            return true;
    return false;
}

static bool collect_names(const struct request *request, struct_names *names)
{
    for (size_t index = 1; index < request->argument_count; index++) {
        const char *name = request->arguments[index];
        if (strncmp(name, "struct ", strlen("struct ")) == 0 ||
            strncmp(name, "union ", strlen("union ")) == 0)
            name = strchr(name, ' ') + 1;
        if (!is_listed(names, name) && !vector_push(names, name))
            return false;
    }
    return true;
}

static bool read_structs(struct layout_input *input, const struct_names *names)
{
    if (!(names->count ? layout_input_read_chosen(input, names) : layout_input_read_default(input)))
        return false;
    vector_for_each (name, names)
        if (!layout_input_require(input, *name))
            return false;
    return names->count || catalog_defined_count(input->layout.structs) ||
           fail(ERROR_NOT_FOUND,
                "the debug info of %s has none of the structs; build it with -g, or give its "
                "full debug file as --debug-file",
                input->path);
}

static bool list_usual(const struct layout_input *input, struct_names *names)
{
    const struct catalog *catalog = input->layout.structs;
    bool is_chosen = input->layout.is_interpreter && catalog_find(catalog, object_model[0]) &&
                     (input->is_stripped || catalog_entry_named(catalog, "PyGC_Head"));
    size_t count = is_chosen ? COUNT_OF(object_model) : catalog_entry_count(catalog);
    for (size_t index = 0; index < count; index++) {
        const char *name = is_chosen ? object_model[index] : catalog_entry_at(catalog, index)->name;
        const struct c_struct *declaration = catalog_find(catalog, name);
        /* Show an extension's object structs, or all structs of a program that has none. */
        bool is_shown = declaration &&
                        (input->layout.is_interpreter || !catalog_find(catalog, object_model[0]) ||
                         struct_is_object(declaration));
        if (is_shown && !vector_push(names, name))
            return false;
    }
    return true;
}

static bool show(struct request *request, const struct layout_input *input, struct_names *names)
{
    struct report *report = request->report;
    layout_report_source(report, input);
    if (!names->count && (!list_usual(input, names) || !layout_report_summary(report, input)))
        return false;
    report_map (report, "structs")
        vector_for_each (name, names) {
            layout_report_struct(report, catalog_entry_named(input->layout.structs, *name),
                                 request_flag(request, "expand"));
        }
    return true;
}

/* A mistake such as `--save libpython.so` must not overwrite the binary. */
static bool check_replaceable(const char *path)
{
    return !layout_input_is_binary(path) ||
           fail(ERROR_USAGE, "%s is a binary, which --save would replace; name a JSON file", path);
}

static bool save(struct request *request, struct layout_input *input, struct_names *names,
                 const char *path)
{
    if (!input->binary)
        return fail(ERROR_USAGE, "%s is a saved layout already; give --save a binary to read",
                    input->path);
    if (!layout_input_require_debug_info(input, "--save") || !check_replaceable(path) ||
        (!names->count && !layout_input_add_installation(input)) ||
        !saved_layout_write(&input->layout, path))
        return false;
    report_string(request->report, "file", path);
    report_string(request->report, "_binary", input->path);
    report_integer(request->report, "_count",
                   (int64_t)catalog_defined_count(input->layout.structs));
    report_sentence(request->report, STYLE_PLAIN,
                    "Saved {_count} struct{_count:s} of {_binary} to {file}");
    return report_is_summary(request->report) || show(request, input, names);
}

static bool run(struct request *request)
{
    const char *save_path = request_option(request, "save");
    const char *baseline_path = request_option(request, "check");
    if (save_path && baseline_path)
        return fail(ERROR_USAGE, "--save and --check are separate steps; give one of them");

    struct target_options options = session_target_options(request->session);
    CLEANUP(vector_free) struct_names names = {0};
    CLEANUP(layout_input_close) struct layout_input input = {0};
    CLEANUP(layout_input_close) struct layout_input baseline = {0};
    if (!collect_names(request, &names) ||
        !layout_input_open(&input, request->arguments[0], request_option(request, "debug-file"),
                           &options))
        return false;
    if (baseline_path)
        return layout_input_open(&baseline, baseline_path, NULL, &options) &&
               layout_report_check(request->report, &input, &baseline, &names,
                                   request_flag(request, "expand"));
    return read_structs(&input, &names) &&
           (save_path ? save(request, &input, &names, save_path) : show(request, &input, &names));
}

const struct command layout_command = {
    .name = "layout",
    .arguments = {{"BINARY", VALUE_FILE, REQUIRED}, {"STRUCT", VALUE_WORD, ZERO_OR_MORE}},
    .question = "How does this build lay out its structs?",
    .help = "Shows structs by tag or typedef name, from the debug info of an interpreter, a\n"
            "libpython, an extension module or a debug file. With no STRUCT it shows the object\n"
            "model. --check exits with 1 if anything differs from a saved layout or another\n"
            "binary; between an extension and an interpreter, it tells whether the extension\n"
            "was compiled for that interpreter.",
    .examples = "obhead layout /usr/bin/python3 PyTypeObject\n"
                "obhead layout /usr/bin/python3 --save python.json\n"
                "obhead layout /usr/bin/python3 PyThreadState --check python.json\n"
                "obhead layout speedups.so --check /usr/bin/python3",
    .needs = NEEDS_NOTHING,
    .options = {{"save", "FILE", "write the layout as JSON, for --check and --layout",
                 .kind = VALUE_FILE},
                {"check", "FILE", "compare with a saved layout or another binary",
                 .kind = VALUE_FILE},
                {.name = "expand", .help = "show the inside of nested structs too"}},
    .run = run,
};
