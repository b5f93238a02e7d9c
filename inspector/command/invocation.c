#include "command/invocation.h"

#include "base/nearest.h"
#include "command/topics.h"
#include "command/words.h"

#include <string.h>

/* --pid comes last, so that it is easy to leave out. */
static const struct command_option shared_options[] = {
    {"json", NULL, "print one JSON object", 0},
    {"limit", "N", "show at most N rows of a table; 0 shows all", 0},
    {"color", "auto|always|never", "auto: on a terminal, unless NO_COLOR is set", 0},
    {"exe", "FILE", "the executable, if it has moved", 0},
    {"sysroot", "DIR", "look for the target's files under DIR", 0},
    {"debug-file", "FILE", "the interpreter's separate debug file", 0},
    {"layout", "FILE", "a saved layout, in place of debug info", 0},
    {"help", NULL, "show a command's help", 'h'},
    {"pid", "PID", "a process as TARGET, even if a file has that name", 0},
};

bool command_takes_target(const struct command *command, bool has_target)
{
    return !has_target && (!command || (command->needs != NEEDS_NOTHING && !command->needs_host));
}

size_t command_own_option_count(const struct command *command)
{
    size_t count = 0;
    while (command && count < COMMAND_MAX_OPTIONS && command->options[count].name)
        count++;
    return count;
}

const struct command_option *command_option_at(const struct command *command, bool has_target,
                                               size_t index)
{
    size_t own = command_own_option_count(command);
    size_t shared = COUNT_OF(shared_options) - !command_takes_target(command, has_target);
    if (index < own)
        return &command->options[index];
    return index - own < shared ? &shared_options[index - own] : NULL;
}

static bool spells(const char *word, const struct command_option *option)
{
    return word[1] == '-' ? !strcmp(option->name, word + 2) : option->letter == word[1] && !word[2];
}

const struct command_option *command_option_awaiting(const struct command *command, bool has_target,
                                                     const char *word)
{
    const struct command_option *option = NULL;
    for (size_t i = 0; (option = command_option_at(command, has_target, i)); i++)
        if (option->value && word_is_option(word) && spells(word, option))
            break;
    return option;
}

const char *command_option_choice(const struct command_option *option, size_t index, int *length)
{
    const char *choice = option->value && strchr(option->value, '|') ? option->value : NULL;
    while (choice && index--) {
        const char *bar = strchr(choice, '|');
        choice = bar ? bar + 1 : NULL;
    }
    *length = choice ? (int)strcspn(choice, "|") : 0;
    return choice;
}

void command_append_usage(struct text *out, const struct command *command, bool has_target)
{
    text_printf(out, "obhead %s", command->name);
    if (command_takes_target(command, has_target))
        text_printf(out, " %s", command->target_word ? command->target_word : "TARGET");
    if (command->usage && *command->usage)
        text_printf(out, " %s", command->usage);
}

const char *invocation_option(const struct invocation *invocation, const char *name)
{
    const char *value = NULL;
    vector_for_each (option, &invocation->options)
        if (!strcmp(option->name, name))
            value = option->value;
    return value;
}

bool invocation_number(const struct invocation *invocation, const char *name, uint64_t *number)
{
    const char *value = invocation_option(invocation, name);
    return !value || word_read_number(value, number) ||
           fail(ERROR_USAGE, "--%s cannot be '%s'; give a whole number, 0 or more", name, value);
}

/* `reference_name` is "--name" or "-n". */
static const struct command_option *find_option(const struct invocation *invocation,
                                                const char *reference_name)
{
    const struct command *command = invocation->command;
    bool is_long = reference_name[1] == '-';
    struct nearest nearest = {.wanted = reference_name + 1 + is_long};
    const struct command_option *option = NULL;
    for (size_t i = 0; (option = command_option_at(command, invocation->has_target, i)); i++) {
        if (spells(reference_name, option))
            return option;
        nearest_offer(&nearest, option->name);
    }
    if (*nearest.name)
        error_set(ERROR_USAGE, 0, "there is no option %s; did you mean --%s?", reference_name,
                  nearest.name);
    else if (command)
        error_set(ERROR_USAGE, 0, "%s has no option %s; 'obhead help %s' lists its options",
                  command->name, reference_name, command->name);
    else
        error_set(ERROR_USAGE, 0, "there is no option %s before a command; see 'obhead help'",
                  reference_name);
    return NULL;
}

static bool check_choice(const struct command_option *option, const char *value)
{
    SCOPED_TEXT(listed);
    const char *choice = NULL;
    int length = 0;
    for (size_t i = 0; (choice = command_option_choice(option, i, &length)); i++) {
        if (!strncmp(value, choice, (size_t)length) && !value[length])
            return true;
        if (i)
            text_append(&listed, choice[length] ? ", " : " or ");
        text_append_bytes(&listed, choice, (size_t)length);
    }
    return !listed.length || fail(ERROR_USAGE, "--%s cannot be '%s'; give %s", option->name, value,
                                  text_string(&listed));
}

/* Moves *word on if the value is a word of its own. */
static bool parse_option(struct invocation *invocation, const char *const **word,
                         const char *const *end)
{
    const char *equals = strchrnul(**word, '=');
    const char *reference_name = arena_copy(&invocation->arena, **word, (size_t)(equals - **word));
    const struct command_option *option =
        reference_name ? find_option(invocation, reference_name) : NULL;
    if (!option)
        return false;
    if (*equals && !option->value)
        return fail(ERROR_USAGE, "--%s takes no value; write it alone", option->name);

    const char *value = *equals ? equals + 1 : "";
    if (option->value && !*equals && *word + 1 < end)
        value = *++*word;
    if (option->value && !*value)
        return fail(ERROR_USAGE, "--%s needs a value; write --%s %s", option->name, option->name,
                    option->value);
    return check_choice(option, value) &&
           vector_push(&invocation->options, (struct given_option){option->name, value});
}

static bool parse_operand(struct invocation *invocation, const char *word)
{
    if (invocation->command)
        return vector_push(&invocation->arguments, word);
    if (!strcmp(word, "help"))
        return invocation->wants_help = true;
    invocation->command = command_find(word);
    return invocation->command;
}

static bool fail_with_usage(const struct invocation *invocation, const char *cause,
                            const char *word)
{
    SCOPED_TEXT(usage);
    command_append_usage(&usage, invocation->command, invocation->has_target);
    return fail(ERROR_USAGE, "%s%s; usage: %s [options]", cause, word, text_string(&usage));
}

static bool take_target(struct invocation *invocation)
{
    if (!command_takes_target(invocation->command, invocation->has_target) ||
        invocation_option(invocation, "pid"))
        return true;
    if (!invocation->arguments.count)
        return fail_with_usage(invocation, "no process id or core file was given", "");
    const char **items = invocation->arguments.items;
    invocation->target = items[0];
    memmove(items, items + 1, --invocation->arguments.count * sizeof *items);
    return true;
}

/* In a debugger nobody quotes a C expression, so the words that are too many belong to OBJECT. */
static bool join_expression(struct invocation *invocation)
{
    const struct command *command = invocation->command;
    size_t count = invocation->arguments.count;
    if (!invocation->has_host || count <= command->max_arguments || !command->usage ||
        !strstr(command->usage, "OBJECT"))
        return true;
    const char **items = invocation->arguments.items;
    size_t following = command->max_arguments - 1;
    SCOPED_TEXT(joined);
    for (size_t i = 0; i < count - following; i++)
        text_printf(&joined, "%s%s", i ? " " : "", items[i]);
    memmove(items + 1, items + count - following, following * sizeof *items);
    invocation->arguments.count = command->max_arguments;
    items[0] = text_keep(&joined, &invocation->arena);
    return items[0];
}

static bool check_arguments(const struct invocation *invocation)
{
    const struct command *command = invocation->command;
    if (invocation->arguments.count < command->min_arguments)
        return fail_with_usage(invocation, "an argument is missing", "");
    if (invocation->arguments.count > command->max_arguments)
        return fail_with_usage(invocation, "one argument too many: ",
                               invocation->arguments.items[command->max_arguments]);
    return true;
}

bool invocation_parse(struct invocation *invocation, size_t word_count, const char *const *words)
{
    bool options_ended = false;
    for (const char *const *word = words; word_count && word < words + word_count; word++) {
        bool parsed = true;
        if (options_ended || !word_is_option(*word))
            parsed = parse_operand(invocation, *word);
        else if (!strcmp(*word, "--"))
            options_ended = true;
        else if (!strcmp(*word, "--version"))
            invocation->wants_version = true;
        else
            parsed = parse_option(invocation, &word, words + word_count);
        if (!parsed)
            return false;
    }
    invocation->wants_help |= invocation_option(invocation, "help") != NULL;
    if (invocation->wants_help || invocation->wants_version)
        return true;
    if (!invocation->command)
        return fail(ERROR_USAGE, "no command was given; 'obhead help' lists them");
    if (invocation->command->needs_host && !invocation->has_host)
        return fail(ERROR_USAGE, "%s works only in GDB; start that with 'obhead gdb'",
                    invocation->command->name);
    return take_target(invocation) && join_expression(invocation) && check_arguments(invocation);
}

void invocation_free(struct invocation *invocation)
{
    vector_free(&invocation->arguments);
    vector_free(&invocation->options);
    arena_free(&invocation->arena);
}
