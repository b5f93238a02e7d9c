/* Prints shell completions for commands, options and their values. */
#include "cli/complete.h"

#include "command/invocation.h"
#include "command/topics.h"

#include <stdio.h>
#include <string.h>

static void print_commands(bool follows_help)
{
    const struct command *command = NULL;
    for (size_t i = 0; (command = command_at(i)); i++)
        if (follows_help || !command->needs_host)
            printf("%s\t%s\n", command->name, command->question);
    if (!follows_help)
        puts("gdb\tStart GDB with obhead loaded\n"
             "help\tList the commands, or explain one");
}

static void print_options(const struct command *command)
{
    const struct command_option *option = NULL;
    for (size_t i = 0; (option = command_option_at(command, false, i)); i++)
        printf("--%s\t%s\n", option->name, option->help);
}

/* A line that starts with a colon asks the shell's script to complete the word. */
static void print_values(const struct invocation *invocation)
{
    enum value_kind kind = invocation_next_kind(invocation);
    if (kind == VALUE_FILE)
        puts(":file");
    else if (kind == VALUE_FOLDER)
        puts(":folder");
    else if (kind == VALUE_TARGET)
        puts(":target");
    for (size_t i = 0; invocation->awaiting && i < command_choice_count(invocation->awaiting); i++)
        puts(invocation->awaiting->choices[i]);
}

void complete_print(const char *const *words, size_t count)
{
    CLEANUP(invocation_free) struct invocation invocation = {.find_command = command_find};
    /* The line is unfinished, so parsing may fail. The words parsed so far are kept. */
    invocation_parse(&invocation, count, words);
    if (count && !strcmp(words[0], "gdb"))
        puts(":file");
    else if (!invocation.awaiting && *words[count] == '-')
        print_options(invocation.command);
    else if (!invocation.awaiting && !invocation.command)
        print_commands(invocation.wants_help);
    else
        print_values(&invocation);
}
