#include "command/objects/commands.h"
#include "layout/release.h"
#include "layout/relocation.h"
#include "runtime/threads.h"

static void report_labelled(struct report *report, const char *label, const char *key,
                            const char *value)
{
    report_string(report, key, value);
    if (!value)
        return;
    report_span(report, STYLE_HEADING, "%-14s", label);
    report_line(report, STYLE_PLAIN, "%s", value);
}

static void report_target(struct request *request)
{
    static const char *const kinds[] = {
        [TARGET_PROCESS] = "process", [TARGET_CORE] = "core", [TARGET_HOST] = "debugger"};
    struct report *report = request->report;
    const struct target_description *target = target_describe(request->target);
    report_labelled(report, "Target", "target", target->name);
    report_string(report, "kind", kinds[target->kind]);
    if (target->pid)
        report_integer(report, "pid", target->pid);
    else
        report_null(report, "pid");
    report_labelled(report, "Architecture", "architecture", target->architecture);

    SCOPED_TEXT(signal);
    signal_format(&signal, target->fatal_signal);
    report_labelled(report, "Signal", "signal", target->fatal_signal ? text_string(&signal) : NULL);
    report_boolean(report, "truncated", target->truncated);
    if (target->truncated)
        report_line(report, STYLE_WARNING, "The core is cut short: answers may be partial.");
}

/* Those that the proof moved or could not find; or all. */
static void report_fields(struct report *report, const struct layout *layout, bool shows_all)
{
    static const struct column columns[] = {
        {"FIELD", "name", 0, STYLE_NAME},
        {"OFFSET", "offset", COLUMN_RIGHT, STYLE_PLAIN},
        {"SIZE", "size", COLUMN_RIGHT, STYLE_PLAIN},
        {"PROOF", "proof", COLUMN_OPTIONAL, STYLE_PLAIN},
        {0},
    };
    struct listed_field listed;
    report_begin_table(report, "fields", columns);
    for (size_t position = 0; layout_next_field(layout, &position, &listed);) {
        struct field field = listed.field;
        bool has_moved = field.offset != listed.assumed_offset;
        if (!(shows_all || has_moved || field.is_unproved) || !report_begin_row(report))
            continue;
        report_format(report, "name", "%s.%s", listed.owner, listed.name);
        if (field.is_unproved)
            report_null(report, "offset");
        else
            report_integer(report, "offset", field.offset);
        report_integer(report, "size", field.size);
        if (field.bit_width) {
            report_integer(report, "bit_shift", field.bit_shift);
            report_integer(report, "bit_width", field.bit_width);
        }
        report_string(report, "proof", field.is_unproved ? "unproved" : has_moved ? "moved" : NULL);
        if (has_moved)
            report_cell(report, "proof", "moved from %u", listed.assumed_offset);
        report_end(report);
    }
    report_end(report);
}

static bool run(struct request *request)
{
    static const char *const sources[] = {
        [LAYOUT_FROM_DWARF] = "dwarf", [LAYOUT_BUILT_IN] = "built-in", [LAYOUT_FROM_FILE] = "file"};
    struct report *report = request->report;
    struct python *python = request->python;
    const struct layout *layout = python->layout;
    bool is_debug = release_flavour(module_binary(layout->interpreter)) & FLAVOUR_DEBUG;

    bool shows_all = request_flag(request, "fields");
    if (shows_all && !layout_extend_all(request->layout, request->target))
        return false;

    SCOPED_TEXT(version);
    release_append_version(&version, python->version);
    report_text(report, "python", &version);
    report_boolean(report, "free_threaded", python->features.free_threaded);
    report_boolean(report, "debug_build", is_debug);
    report_span(report, STYLE_HEADING, "%-14s", "Python");
    report_line(report, STYLE_PLAIN, "%s%s%s", text_string(&version),
                python->features.free_threaded ? ", free-threaded" : "",
                is_debug ? ", debug build" : "");

    report_target(request);
    struct module *executable = target_module(request->target, 0);
    report_labelled(report, "Executable", "executable", module_path(executable));
    report_string(report, "interpreter", module_path(layout->interpreter));
    if (layout->interpreter != executable) {
        report_span(report, STYLE_HEADING, "%-14s", "Interpreter");
        report_line(report, STYLE_PLAIN, "%s", module_path(layout->interpreter));
    }
    report_string(report, "layout_source", sources[layout->source]);
    report_string(report, "layout_origin", layout->origin);
    report_span(report, STYLE_HEADING, "%-14s", "Layout");
    report_line(report, STYLE_PLAIN, "%s: %s", sources[layout->source], layout->origin);
    report_fields(report, layout, shows_all);
    return text_check(&version);
}

const struct command info_command = {
    .name = "info",
    .question = "What is this target?",
    .help = "Shows the Python version and flavour, the files that it runs from, and where obhead\n"
            "took the layout of its structs from. For a built-in or saved layout, lists the\n"
            "fields that were found elsewhere in this build, or were not found.",
    .examples = "obhead info 4711\n"
                "obhead info core.4711 --json",
    .options = {{.name = "fields", .help = "list every field that obhead reads"}},
    .run = run,
};
