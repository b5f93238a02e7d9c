/* The `info` command: describes the target, its Python and the source of its layout. */
#include "command/command_line.h"
#include "layout/release.h"
#include "layout/relocation.h"
#include "runtime/threads.h"

#include <time.h>

static const struct labelled lines[] = {
    {"Python", "{python}{free_threaded?, free-threaded}{debug_build?, debug build}"},
    {"Target", "{target}"},
    {"Command", "{_command}{command_line_cut? {@faint (as far as the core's note has it)}}"},
    {"Taken", "{_taken_at}{taken_at_source=file-time? {@faint (the time of the file, which a copy "
              "changes)}}{taken_at_source=file-name? {@faint (from the name of the file)}}"},
    {"Architecture", "{architecture}"},
    {"Signal", "{signal}"},
    {"Executable", "{executable}"},
    {"Interpreter", "{_is_library?{interpreter}}"},
    {"Layout", "{layout_source}: {layout_origin}"},
    {0},
};

static void report_target(struct report *report, const struct target_description *target)
{
    static const char *const kinds[] = {
        [TARGET_PROCESS] = "process", [TARGET_CORE] = "core", [TARGET_HOST] = "debugger"};
    SCOPED_TEXT(signal);
    signal_format(&signal, target->fatal_signal);
    report_string(report, "target", target->name);
    report_string(report, "kind", kinds[target->kind]);
    report_integer_or_null(report, "pid", target->pid, target->pid);
    report_string(report, "architecture", target->architecture);
    report_text(report, "signal", target->fatal_signal ? &signal : NULL);
    report_boolean(report, "truncated", target->truncated);
}

static void report_origin(struct report *report, struct target *target)
{
    static const char *const sources[] = {[TIME_FROM_SNAPSHOT] = "snapshot",
                                          [TIME_FROM_FILE_NAME] = "file-name",
                                          [TIME_FROM_FILE_TIME] = "file-time"};
    CLEANUP(command_line_free) struct command_line line = {0};
    target_command_line(target, &line);
    command_line_report(report, &line);

    struct core_time time = target_core_time(target);
    struct tm parts;
    char standard[32];
    char readable[32];
    bool is_known = time.source && gmtime_r(&time.seconds, &parts) &&
                    strftime(standard, sizeof standard, "%FT%TZ", &parts) &&
                    strftime(readable, sizeof readable, "%F %T UTC", &parts);
    report_string(report, "taken_at", is_known ? standard : NULL);
    report_string(report, "_taken_at", is_known ? readable : NULL);
    report_string(report, "taken_at_source", sources[time.source]);
}

/* Lists the fields that the proof moved or could not find, or all fields. */
static void report_fields(struct report *report, const struct layout *layout, bool shows_all)
{
    static const struct column columns[] = {
        {"FIELD", "name", 0, STYLE_NAME},
        {"OFFSET", "offset", COLUMN_RIGHT, STYLE_PLAIN},
        {"SIZE", "size", COLUMN_RIGHT, STYLE_PLAIN},
        {"PROOF", "{_moved_from=?{proof}|moved from {_moved_from}}", COLUMN_OPTIONAL, STYLE_PLAIN},
        {0},
    };
    struct listed_field listed;
    report_table (report, "fields", columns)
        for (size_t position = 0; layout_next_field(layout, &position, &listed);) {
            struct field field = listed.field;
            bool has_moved = field.offset != listed.assumed_offset;
            report_row_if (report, shows_all || has_moved || field.is_unproved) {
                report_format(report, "name", "%s.%s", listed.owner, listed.name);
                report_integer_or_null(report, "offset", !field.is_unproved, field.offset);
                report_integer(report, "size", field.size);
                if (field.bit_width) {
                    report_integer(report, "bit_shift", field.bit_shift);
                    report_integer(report, "bit_width", field.bit_width);
                }
                report_string(report, "proof",
                              field.is_unproved ? "unproved"
                              : has_moved       ? "moved"
                                                : NULL);
                report_integer_or_null(report, "_moved_from", has_moved, listed.assumed_offset);
            }
        }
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
    report_target(report, target_describe(request->target));
    report_origin(report, request->target);
    struct module *executable = target_module(request->target, 0);
    report_string(report, "executable", module_path(executable));
    report_string(report, "interpreter", module_path(layout->interpreter));
    report_boolean(report, "_is_library", layout->interpreter != executable);
    report_string(report, "layout_source", sources[layout->source]);
    report_string(report, "layout_origin", layout->origin);
    report_labelled(report, STYLE_HEADING, 14, lines);
    report_sentence(report, STYLE_WARNING,
                    "{truncated?The core is cut short: answers may be partial.}");
    report_fields(report, layout, shows_all);
    return true;
}

const struct command info_command = {
    .name = "info",
    .question = "What is this target?",
    .help = "Shows the Python version and flavour, the command line, when a core was taken, the\n"
            "files that it runs from, and where obhead took the layout of its structs from. For a\n"
            "built-in or saved layout, lists the fields that were found elsewhere, or not at all.",
    .examples = "obhead info 4711\n"
                "obhead info core.4711 --json",
    .options = {{.name = "fields", .help = "list every field that obhead reads"}},
    .run = run,
};
