#include "command/help.h"

#include "command/invocation.h"
#include "command/topics.h"
#include "report/wrap.h"

#include <string.h>

enum {
    HELP_WIDTH = 80
};

const char help_introduction[] =
    "Looks inside a CPython process or core dump, without running any code in it.\n"
    "\n"
    "Usage: obhead COMMAND TARGET [OBJECT] [options]\n"
    "       obhead gdb [TARGET] [GDB's arguments]\n"
    "\n"
    "TARGET is a process id or a core file. OBJECT is an address, or a path as Python\n"
    "writes it, from a loaded module on: __main__.app, shop.CACHE['k'][-1].owner.";

const char help_exit_statuses[] =
    "Exit status: 0 answered, 1 a check found something, 2 no answer,\n"
    "3 answered in part, because memory is missing or damaged.";

static const char host_introduction[] =
    "Look at the Python objects of the inferior, without running any code in it.\n"
    "\n"
    "Usage: obhead COMMAND [OBJECT] [options]\n"
    "\n"
    "OBJECT is a C expression (self, $rdi, args[0]), or a path as Python writes it,\n"
    "from a local or a loaded module on: order.items[0], shop.CACHE['k'].owner.";

/* Fills the paragraph anew, whatever the lengths of its lines in the source. */
static void report_filled(struct report *report, const char *key, const char *paragraph)
{
    SCOPED_TEXT(joined);
    SCOPED_TEXT(filled);
    for (; paragraph && *paragraph; paragraph++)
        text_append_bytes(&joined, *paragraph == '\n' ? " " : paragraph, 1);
    unsigned width = report_width(report);
    wrap_line(&filled, text_string(&joined), joined.length,
              width && width < HELP_WIDTH ? width : HELP_WIDTH);
    report_text(report, key, &filled);
}

static void report_options(struct report *report, const struct command *command, bool has_target)
{
    report_list (report, "options") {
        const struct command_option *option = NULL;
        for (size_t i = 0; (option = command_option_at(command, has_target, i)); i++) {
            SCOPED_TEXT(syntax);
            SCOPED_TEXT(value);
            command_append_option(&syntax, option);
            command_append_value(&value, option);
            report_record (report, NULL) {
                report_string(report, "name", option->name);
                report_string(report, "value", value.bytes);
                report_string(report, "help", option->help);
                report_text(report, "_syntax", &syntax);
                if (i == command_own_option_count(command))
                    report_sentence(report, STYLE_HEADING, "\nOptions of every command:");
                else if (i == 0)
                    report_sentence(report, STYLE_HEADING, "\nOptions:");
                report_sentence(report, STYLE_PLAIN,
                                syntax.length > 20 ? "  {_syntax@name}\n  {:<20 }  {help}"
                                                   : "  {_syntax:<20@name}  {help}");
            }
        }
    }
}

static void report_topic(struct report *report, const struct topic *topic)
{
    for (const struct command *const *command = topic->commands; *command; command++)
        report_record (report, NULL) {
            report_string(report, "name", (*command)->name);
            report_string(report, "topic", topic->title);
            report_string(report, "question", (*command)->question);
            if (command == topic->commands)
                report_sentence(report, STYLE_HEADING, "\n{topic}:");
            report_sentence(report, STYLE_PLAIN, "  {name:<10@name}  {question}");
        }
}

void help_overview(struct report *report, bool has_target)
{
    report_sentence(report, STYLE_PLAIN, has_target ? host_introduction : help_introduction);
    report_list (report, "commands")
        for (const struct topic *const *topic = topics; *topic; topic++)
            report_topic(report, *topic);
    report_options(report, NULL, has_target);
    report_paragraph(report);
    if (!has_target)
        report_sentence(report, STYLE_PLAIN, help_exit_statuses);
    report_sentence(report, STYLE_PLAIN, "'obhead help COMMAND' says more, with examples.");
}

/* Examples are written for the shell, with TARGET right after the command's name. */
static void append_examples(struct text *out, const struct command *command, bool has_target)
{
    const char *rest = command->examples ? command->examples : "";
    SCOPED_TEXT(start);
    text_printf(&start, "obhead %s ", command->name);
    bool drops_target = has_target && command_takes_target(command, false);
    for (const char *found; drops_target && (found = strstr(rest, text_string(&start)));) {
        const char *target = found + start.length;
        if (start.failed)
            break;
        text_append_bytes(out, rest, (size_t)(target - 1 - rest));
        rest = target + strcspn(target, " \n");
    }
    text_append(out, rest);
}

void help_command(struct report *report, const struct command *command, bool has_target)
{
    SCOPED_TEXT(usage);
    SCOPED_TEXT(examples);
    command_append_usage(&usage, command, has_target);
    append_examples(&examples, command, has_target);
    report_string(report, "name", command->name);
    report_string(report, "question", command->question);
    report_text(report, "usage", &usage);
    report_string(report, "help", command->help);
    report_text(report, "examples", &examples);

    report_filled(report, "_help", command->help);
    report_sentence(report, STYLE_PLAIN,
                    "{question}\n\nUsage: {usage} [options]{help?\n\n{_help:lines}}");
    report_options(report, command, has_target);
    report_sentence(report, STYLE_HEADING, "{examples?\nExamples:}");
    report_indent(report, 2);
    report_sentence(report, STYLE_PLAIN, "{examples:lines}");
}
