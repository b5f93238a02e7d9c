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

static void print_choices(const struct command_option *option)
{
    const char *choice = NULL;
    int length = 0;
    for (size_t i = 0; (choice = command_option_choice(option, i, &length)); i++)
        printf("%.*s\n", length, choice);
}

static void print_values(const struct command_option *option)
{
    if (strstr(option->value, "FILE"))
        puts(":file");
    else if (!strcmp(option->value, "DIR"))
        puts(":folder");
    else if (!strcmp(option->value, "PID"))
        puts(":target");
    else
        print_choices(option);
}

static void print_operands(const struct invocation *invocation)
{
    const struct command *command = invocation->command;
    size_t given = invocation->arguments.count + (invocation->target != NULL);
    bool lacks_target = !given && !invocation_option(invocation, "pid");
    if (!command_takes_target(command, false)) {
        if (!given && !command->needs_host)
            puts(":file");
    } else if (lacks_target || (command->target_word && command->max_arguments)) {
        puts(":target");
    }
}

void complete_print(const char *const *words, size_t count)
{
    CLEANUP(invocation_free) struct invocation invocation = {0};
    /* The line is unfinished, so parsing may fail. The words parsed so far are kept. */
    bool is_whole = invocation_parse(&invocation, count, words);
    const struct command *command = invocation.command;
    const struct command_option *option =
        count && !is_whole ? command_option_awaiting(command, false, words[count - 1]) : NULL;
    if (count && !strcmp(words[0], "gdb"))
        puts(":file");
    else if (option)
        print_values(option);
    else if (*words[count] == '-')
        print_options(command);
    else if (!command)
        print_commands(invocation.wants_help);
    else if (!invocation.wants_help)
        print_operands(&invocation);
}
