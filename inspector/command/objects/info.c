#include "command/objects/commands.h"
#include "object/python.h"

#include <string.h>

/* Include/patchlevel.h: a byte each for major, minor and micro, then a level and a serial. */
static void append_version(struct text *out, uint32_t version)
{
    unsigned level = version >> 4 & 0xf;
    text_printf(out, "%u.%u.%u", version >> 24, version >> 16 & 0xff, version >> 8 & 0xff);
    if (level != 0xf)
        text_printf(out, "%s%u", level == 0xa ? "a" : level == 0xb ? "b" : "rc", version & 0xf);
}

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
    const char *name = sigabbrev_np(target->fatal_signal);
    if (name)
        text_printf(&signal, "SIG%s", name);
    else
        text_printf(&signal, "%d", target->fatal_signal);
    report_labelled(report, "Signal", "signal", target->fatal_signal ? text_string(&signal) : NULL);
    report_boolean(report, "truncated", target->truncated);
    if (target->truncated)
        report_line(report, STYLE_WARNING, "The core is cut short: answers may be partial.");
}

static bool run(struct request *request)
{
    static const char *const sources[] = {
        [LAYOUT_FROM_DWARF] = "dwarf", [LAYOUT_BUILT_IN] = "built-in", [LAYOUT_FROM_FILE] = "file"};
    struct report *report = request->report;
    struct python *python = request->python;
    const struct layout *layout = python->layout;
    address_t function = 0;
    /* Objects/object.c defines it under Py_REF_DEBUG, which Py_DEBUG implies. */
    bool is_debug = python_export(python, "_Py_NegativeRefcount", &function);

    SCOPED_TEXT(version);
    append_version(&version, python->version);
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
    return text_check(&version);
}

const struct command info_command = {
    .name = "info",
    .usage = "",
    .question = "What is this target?",
    .help = "Shows the Python version and flavour, the files that it runs from, and where obhead\n"
            "took the layout of its structs from.",
    .examples = "obhead info 4711\n"
                "obhead info core.4711 --json",
    .run = run,
};
