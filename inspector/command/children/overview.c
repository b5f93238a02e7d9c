#include "command/children/overview.h"

#include "report/stream.h"
#include "target/files.h"

#include <string.h>

enum {
    DEEPEST_INDENT = 8,
    LONGEST_COMMAND = 160, /* in the table, which a pipe does not cut */
};

static const struct column columns[] = {
    {"PID", "pid", COLUMN_RIGHT, STYLE_NAME},
    {"RESIDENT", "resident", COLUMN_RIGHT | COLUMN_OPTIONAL | COLUMN_SPARE, STYLE_PLAIN},
    {"PRIVATE", "private", COLUMN_RIGHT | COLUMN_OPTIONAL, STYLE_PLAIN},
    {"SHARED", "shared", COLUMN_RIGHT | COLUMN_OPTIONAL, STYLE_PLAIN},
    {"PROPORTIONAL", "proportional", COLUMN_RIGHT | COLUMN_OPTIONAL, STYLE_PLAIN},
    {"SWAPPED", "{swapped?{swapped}}", COLUMN_RIGHT | COLUMN_OPTIONAL, STYLE_PLAIN},
    {"", "summary", COLUMN_OPTIONAL, STYLE_PLAIN},
    {"LIKE", "like", COLUMN_RIGHT | COLUMN_OPTIONAL, STYLE_FAINT},
    {"COMMAND", "command", COLUMN_SHRINKS, STYLE_FAINT},
    {0},
};

static const struct {
    const char *name;
    const char *words;
} outcomes[] = {
    [MEMBER_NOT_PYTHON] = {"not-python", "not Python"},
    [MEMBER_EXITED] = {"exited", "has exited"},
    [MEMBER_UNMATCHED] = {"unmatched", "no match"},
    [MEMBER_UNREADABLE] = {"unreadable", "cannot be read"},
};

/* The folder of the program is left out, so that a cut line still shows the arguments. */
static void append_command(struct text *out, const struct tree_member *member)
{
    struct command_line line = member->command_line;
    const char *program = text_string(&line.words);
    size_t folder =
        *program == '/' && !strchr(program, ' ') ? (size_t)path_folder_length(program) : 0;
    if (!line.words.length) {
        text_append(out, member->process->name);
        return;
    }
    line.words.bytes += folder;
    line.words.length -= folder;
    command_line_format(out, &line);
    text_shorten(out, LONGEST_COMMAND);
}

static void report_sizes(struct report *report, const struct process_digest *digest)
{
    const uint64_t *bytes = digest->footprint.bytes;
    report_bytes(report, "resident", (int64_t)footprint_resident(digest->footprint));
    report_bytes(report, "private", (int64_t)bytes[PAGES_PRIVATE]);
    report_bytes(report, "shared", (int64_t)bytes[PAGES_SHARED]);
    report_bytes(report, "swapped", (int64_t)bytes[PAGES_SWAPPED]);
    report_bytes(report, "proportional", (int64_t)digest->proportional);
}

static void report_member(struct report *report, const struct tree_member *member)
{
    SCOPED_TEXT(command);
    bool has_answer = member->outcome == MEMBER_ANSWERED;
    text_printf(&command, "%*s", 2 * (int)min_u64(member->process->depth, DEEPEST_INDENT), "");
    append_command(&command, member);
    report_integer(report, "pid", member->process->pid);
    report_data_text(report, "command", &command);
    report_string(report, "summary",
                  has_answer ? member->digest.summary : outcomes[member->outcome].words);
    if (has_answer && member->digest.has_sizes)
        report_sizes(report, &member->digest);
    if (member->shown_by && member->shown_by != member)
        report_integer(report, "like", member->shown_by->process->pid);
}

/* The sum of the resident sizes would count a shared page once for each process. */
static void report_total(struct report *report, const tree_member_list *members)
{
    struct footprint sum = {0};
    uint64_t proportional = 0;
    int64_t count = 0;
    vector_for_each (member, members) {
        if (member->outcome != MEMBER_ANSWERED || !member->digest.has_sizes)
            continue;
        footprint_add(&sum, member->digest.footprint);
        proportional += member->digest.proportional;
        count++;
    }
    if (!count)
        return;
    report_record (report, "total") {
        report_bytes(report, "private", (int64_t)sum.bytes[PAGES_PRIVATE]);
        report_bytes(report, "proportional", (int64_t)proportional);
        report_count(report, "_count", count);
        report_paragraph(report);
        report_sentence(report, STYLE_HEADING,
                        "{_count=1?|Together the {_count} Python processes use {proportional}, of "
                        "which {private} is private.}");
    }
}

void overview_report(struct report *report, const tree_member_list *members)
{
    report_table (report, "_overview", columns)
        vector_for_each (member, members)
            report_row_if (report, members->count > 1)
                report_member(report, member);
    report_total(report, members);
    report_list (report, "skipped")
        vector_for_each (member, members) {
            if (member->outcome == MEMBER_ANSWERED)
                continue;
            report_record (report, NULL) {
                report_integer(report, "pid", member->process->pid);
                report_integer(report, "parent", member->process->parent);
                command_line_report(report, &member->command_line);
                report_string(report, "reason", outcomes[member->outcome].name);
                report_text(report, "message", &member->message);
            }
        }
}

static void report_heading(struct report *report, const struct tree_member *first,
                           const tree_member_list *members)
{
    SCOPED_TEXT(command);
    append_command(&command, first);
    report_integer(report, "pid", first->process->pid);
    report_data_text(report, "command", &command);
    report_list (report, "group")
        vector_for_each (member, members) {
            if (member->shown_by == first)
                report_integer(report, NULL, member->process->pid);
        }
    report_paragraph(report);
    report_sentence(report, STYLE_HEADING,
                    "== {group:count=1?Process {pid}: {command@faint}|{group:count} processes are "
                    "alike: {group*12 {}}. This is {pid}; --all shows each.}");
}

void overview_report_groups(struct report *report, const tree_member_list *members)
{
    vector_for_each (member, members) {
        if (member->shown_by != member)
            continue;
        report_record (report, "_group")
            report_heading(report, member, members);
        report_begin_embedded(report);
        report_embed(report, text_string(&member->answer), member->answer.length);
    }
}
