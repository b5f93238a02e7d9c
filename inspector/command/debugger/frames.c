/* The commands `frame`, `up`, `down`, `locals` and `list`, about the selected Python frame. */
#include "command/debugger/selection.h"
#include "command/threads/frame_report.h"

enum {
    LINES_AROUND = 5
};

static bool describe_selected(struct frame_reader *reader, const struct frame_selection *selection,
                              struct stack_frame *frame)
{
    return frame_reader_describe(reader, selection_frame(selection), selection->place.level,
                                 frame) &&
           frame_reader_find_source(reader, frame);
}

bool selection_report(struct request *request, const struct frame_selection *selection)
{
    CLEANUP(frame_reader_free) struct frame_reader reader = frame_reader_start(request->python);
    struct stack_frame frame;
    if (!describe_selected(&reader, selection, &frame))
        return false;
    report_record (request->report, "frame")
        frame_report(request->report, &frame);
    return true;
}

static bool choose(struct request *request, struct frame_selection *selection, size_t level)
{
    selection_choose(request, selection, level);
    return selection_report(request, selection);
}

static bool run_frame(struct request *request)
{
    CLEANUP(selection_free) struct frame_selection selection = {0};
    if (!selection_read(request, &selection))
        return false;
    uint64_t level = request_argument_number(request, 0, selection.place.level);
    if (level >= selection.stack.frames.count)
        return fail(ERROR_NOT_FOUND, "there is no Python frame %" PRIu64 "; give 0 to %zu", level,
                    selection.stack.frames.count - 1);
    return choose(request, &selection, level);
}

static bool move(struct request *request, bool outwards)
{
    CLEANUP(selection_free) struct frame_selection selection = {0};
    uint64_t steps = request_argument_number(request, 0, 1);
    if (!selection_read(request, &selection))
        return false;
    size_t level = selection.place.level;
    size_t room = outwards ? selection.stack.frames.count - 1 - level : level;
    if (steps && !room)
        return fail(ERROR_NOT_FOUND,
                    "the %s Python frame is selected; `obhead %s` goes the other way",
                    outwards ? "outermost" : "innermost", outwards ? "down" : "up");
    steps = min_u64(steps, room);
    return choose(request, &selection, outwards ? level + steps : level - steps);
}

static bool run_up(struct request *request)
{
    return move(request, true);
}

static bool run_down(struct request *request)
{
    return move(request, false);
}

static bool run_locals(struct request *request)
{
    CLEANUP(value_cache_free)
    struct value_cache values = {.request = request, .budget = REPR_BRIEF};
    CLEANUP(selection_free) struct frame_selection selection = {0};
    CLEANUP(frame_reader_free) struct frame_reader reader = frame_reader_start(request->python);
    struct stack_frame frame;
    if (!selection_read(request, &selection) || !describe_selected(&reader, &selection, &frame) ||
        !frame_reader_add_locals(&reader, selection_frame(&selection), &frame))
        return false;
    frame_report_locals(&values, &frame);
    report_string(request->report, "_function", frame.code->function);
    if (reader.damage)
        report_incomplete(request->report, "%s", reader.damage);
    else if (!frame.local_count)
        report_sentence(request->report, STYLE_FAINT, "No locals in {_function}.");
    return true;
}

static void report_source_line(struct report *report, const char *text, int number, bool is_current)
{
    report_integer(report, "line", number);
    report_data(report, "source", text);
    report_boolean(report, "_is_current", is_current);
    report_sentence(report, STYLE_PLAIN,
                    "{_is_current?{@heading >{line:>5}}|{line:>6@faint}}  {source:tabs}");
}

static bool check_source(const struct source_file *file, uint64_t first)
{
    if (file->has_changed)
        return fail(ERROR_NOT_FOUND, "%s is no longer what the process runs; restore that version",
                    file->path);
    if (!file->line_count)
        return fail(ERROR_NOT_FOUND,
                    "%s cannot be read here; give --sysroot with a folder that has it", file->path);
    return (first && first <= file->line_count) ||
           fail(ERROR_NOT_FOUND, "%s has no line %" PRIu64 "; give 1 to %zu", file->path, first,
                file->line_count);
}

static bool run_list(struct request *request)
{
    struct report *report = request->report;
    CLEANUP(selection_free) struct frame_selection selection = {0};
    CLEANUP(frame_reader_free) struct frame_reader reader = frame_reader_start(request->python);
    struct stack_frame frame;
    if (!selection_read(request, &selection) || !describe_selected(&reader, &selection, &frame))
        return false;
    const struct source_file *file = frame.code->source;
    int middle = frame.line == NO_LINE ? frame.code->first_line : frame.line;
    uint64_t first = middle > LINES_AROUND ? (uint64_t)middle - LINES_AROUND : 1;
    first = request_argument_number(request, 0, first);
    uint64_t last = request_argument_number(request, 1, first + LINES_AROUND + LINES_AROUND);
    if (!check_source(file, first))
        return false;
    if (last < first)
        return fail(ERROR_USAGE, "LAST comes before FIRST; give two line numbers, the lower first");

    report_boolean(report, "file_is_newer", file->is_newer);
    report_sentence(report, STYLE_WARNING, "{file_is_newer?(" NEWER_FILE_WARNING ")}");
    report_string(report, "file", file->path);
    report_integer(report, "line", middle);
    report_table (report, "lines", NULL)
        for (int number = (int)first; number <= (int)min_u64(last, file->line_count); number++)
            report_row (report)
                report_source_line(report, source_text(file, number), number, number == frame.line);
    return true;
}

const struct command frame_command = {
    .name = "frame",
    .arguments = {{"LEVEL", VALUE_NUMBER, OPTIONAL}},
    .question = "Show the selected Python frame, or select another.",
    .help = "Level 0 is the innermost. At first the selected frame is the one that GDB's own\n"
            "frame runs in. Once one is chosen, its variables hide C's of the same name,\n"
            "until the inferior runs or GDB's frame changes.",
    .examples = "obhead frame\n"
                "obhead frame 3",
    .needs_host = true,
    .run = run_frame,
};

const struct command up_command = {
    .name = "up",
    .arguments = {{"COUNT", VALUE_NUMBER, OPTIONAL}},
    .question = "Select the Python frame that called this one.",
    .examples = "obhead up 2",
    .needs_host = true,
    .run = run_up,
};

const struct command down_command = {
    .name = "down",
    .arguments = {{"COUNT", VALUE_NUMBER, OPTIONAL}},
    .question = "Select the Python frame that this one called.",
    .examples = "obhead down 2",
    .needs_host = true,
    .run = run_down,
};

const struct command locals_command = {
    .name = "locals",
    .question = "What are the selected Python frame's variables?",
    .help = "Each is also an OBJECT, so `obhead print NAME` shows more of one.",
    .examples = "obhead locals --json",
    .needs_host = true,
    .run = run_locals,
};

const struct command list_command = {
    .name = "list",
    .arguments = {{"FIRST", VALUE_NUMBER, OPTIONAL}, {"LAST", VALUE_NUMBER, OPTIONAL}},
    .question = "Show the source around the selected Python frame's line.",
    .examples = "obhead list\n"
                "obhead list 120 160",
    .needs_host = true,
    .run = run_list,
};
