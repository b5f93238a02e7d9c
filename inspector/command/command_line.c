#include "command/command_line.h"

#include <string.h>

void command_line_report(struct report *report, const struct command_line *line)
{
    SCOPED_TEXT(joined);
    const char *first = text_string(&line->words);
    command_line_format(&joined, line);
    report_data_text(report, "_command", &joined);
    if (line->is_summary)
        report_boolean(report, "command_line_cut", true);
    if (!line->words.length) {
        report_null(report, "command_line");
        return;
    }
    report_list (report, "command_line")
        for (const char *word = first; word < first + line->words.length; word += strlen(word) + 1)
            report_data(report, NULL, word);
}
