/* A build tool that prints the man page from the help text of the commands. */
#include "command/help.h"
#include "command/invocation.h"
#include "command/topics.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    const char *meaning;
} variables[] = {
    {"DEBUGINFOD_URLS", "servers to ask for debug files"},
    {"NO_COLOR", "turns colour off, unless it is empty"},
    {"OBHEAD_DEBUG_DIRS", "where separate debug files are, in place of /usr/lib/debug"},
    {"OBHEAD_TMPDIR", "where a process's memory is copied to, and a core is decompressed"},
    {"XDG_CACHE_HOME", "layouts that were read from DWARF are kept in its folder obhead"},
};

/* Escapes text so that roff reads no request in it, and prints what a shell accepts if pasted. */
static void print_text(const char *text)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e", ['-'] = "\\-", ['\''] = "\\(aq", ['`'] = "\\(ga", ['^'] = "\\(ha",
    };
    for (const char *next = text; *next; next++) {
        unsigned char byte = (unsigned char)*next;
        if (byte == '.' && (next == text || next[-1] == '\n'))
            printf("\\&");
        if (byte < COUNT_OF(escapes) && escapes[byte])
            printf("%s", escapes[byte]);
        else
            putchar(byte);
    }
    putchar('\n');
}

static void print_after(const char *requests, const char *text)
{
    puts(requests);
    print_text(text);
}

static void print_option(const struct command_option *option)
{
    printf(".TP\n\\fB");
    SCOPED_TEXT(names);
    command_append_option(&names, option);
    print_text(text_string(&names));
    printf("\\fR");
    print_text(option->help);
}

static void print_command(const struct command *command)
{
    SCOPED_TEXT(usage);
    command_append_usage(&usage, command, false);
    print_after(".SS", text_string(&usage));
    print_text(command->question);
    if (command->help)
        print_after(".PP", command->help);
    for (size_t i = 0; i < command_own_option_count(command); i++)
        print_option(&command->options[i]);
    if (command->examples) {
        print_after(".PP\n.nf", command->examples);
        puts(".fi");
    }
}

int main(void)
{
    puts(".\\\" -*- coding: utf-8 -*-\n"
         ".TH OBHEAD 1 \"\" \"obhead " OBHEAD_VERSION "\"\n"
         ".nh\n.ad l\n"
         ".fchar \\[u2026] ...\n" /* for a terminal without UTF-8 */
         ".SH NAME\nobhead \\- " OBHEAD_SUMMARY "\n"
         ".SH DESCRIPTION");
    print_text(help_introduction);
    for (const struct topic *const *topic = topics; *topic; topic++) {
        print_after(".SH", (*topic)->title);
        for (const struct command *const *command = (*topic)->commands; *command; command++)
            print_command(*command);
    }
    puts(".SH OPTIONS");
    for (size_t i = 0; command_option_at(NULL, false, i); i++)
        print_option(command_option_at(NULL, false, i));
    print_after(".SH EXIT STATUS", help_exit_statuses);
    puts(".SH ENVIRONMENT");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        printf(".TP\n.B %s\n%s\n", variables[i].name, variables[i].meaning);
    puts(".SH SEE ALSO\n.BR gdb (1),\n.BR gcore (1),\n.BR core (5)");
    return fflush(stdout) || ferror(stdout);
}
