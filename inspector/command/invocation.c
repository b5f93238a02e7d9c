#include "command/invocation.h"

#include "base/nearest.h"
#include "command/words.h"

#include <string.h>

/* --pid comes last, so that it is easy to leave out. */
static const struct command_option shared_options[] = {
    {.name = "json", .help = "print one JSON object"},
    {.name = "redact", .help = "leave out values, keys, messages, source and arguments"},
    {"limit", "N", "show at most N rows of a table; 0 shows all", .kind = VALUE_NUMBER},
    {"color", "WHEN", "auto: on a terminal, unless NO_COLOR is set",
     .choices = {"auto", "always", "never"}},
    {"exe", "FILE", "the executable, if it has moved", .kind = VALUE_FILE},
    {"sysroot", "DIR", "look for the target's files under DIR", .kind = VALUE_FOLDER},
    {"debug-file", "FILE", "the interpreter's separate debug file", .kind = VALUE_FILE},
    {"layout", "FILE", "a saved layout, in place of debug info", .kind = VALUE_FILE},
    {.name = "help", .help = "show a command's help", .letter = 'h'},
    {"pid", "PID", "a process as TARGET, even if a file has that name", .kind = VALUE_TARGET},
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

size_t command_choice_count(const struct command_option *option)
{
    size_t count = 0;
    while (count < COMMAND_MAX_CHOICES && option->choices[count])
        count++;
    return count;
}

/* Returns the declaration of the argument at this place after TARGET, or NULL if there is none. */
static const struct command_argument *argument_at(const struct command *command, size_t index)
{
    for (size_t i = 0; i < COMMAND_MAX_ARGUMENTS && command->arguments[i].name; i++)
        if (i == index || command->arguments[i].occurrence >= ZERO_OR_MORE)
            return &command->arguments[i];
    return NULL;
}

static bool is_optional(const struct command_argument *argument)
{
    return argument->occurrence == OPTIONAL || argument->occurrence == ZERO_OR_MORE;
}

static bool names_option(const char *word, const struct command_option *option)
{
    return word[1] == '-' ? !strcmp(option->name, word + 2) : option->letter == word[1] && !word[2];
}

void command_append_value(struct text *out, const struct command_option *option)
{
    for (size_t i = 0; i < command_choice_count(option); i++)
        text_printf(out, "%s%s", i ? "|" : "", option->choices[i]);
    if (option->value && !command_choice_count(option))
        text_append(out, option->value);
}

void command_append_option(struct text *out, const struct command_option *option)
{
    if (option->letter)
        text_printf(out, "-%c, ", option->letter);
    text_printf(out, "--%s%s", option->name, option->value ? " " : "");
    command_append_value(out, option);
}

void command_append_usage(struct text *out, const struct command *command, bool has_target)
{
    text_printf(out, "obhead %s", command->name);
    if (command_takes_target(command, has_target))
        text_printf(out, " %s", command->target_word ? command->target_word : "TARGET");
    size_t brackets = 0;
    for (size_t i = 0; i < COMMAND_MAX_ARGUMENTS && command->arguments[i].name; i++) {
        const struct command_argument *argument = &command->arguments[i];
        brackets += is_optional(argument);
        text_printf(out, " %s%s%s", is_optional(argument) ? "[" : "", argument->name,
                    argument->occurrence >= ZERO_OR_MORE ? "..." : "");
    }
    while (brackets--)
        text_append_char(out, ']');
    for (size_t i = 0; i < command_own_option_count(command); i++) {
        const struct command_option *option = &command->options[i];
        if (option->is_required && option->letter)
            text_printf(out, " -%c %s", option->letter, option->value);
        else if (option->is_required)
            text_printf(out, " --%s %s", option->name, option->value);
    }
}

const char *invocation_option(const struct invocation *invocation, const char *name)
{
    const char *value = NULL;
    vector_for_each (option, &invocation->options)
        if (!strcmp(option->name, name))
            value = option->value;
    return value;
}

uint64_t invocation_number(const struct invocation *invocation, const char *name, uint64_t fallback)
{
    const char *value = invocation_option(invocation, name);
    return value ? strtoull(value, NULL, 10) : fallback;
}

/* Finds an option by its long or short name, dashes included. */
static const struct command_option *find_option(const struct invocation *invocation,
                                                const char *name)
{
    const struct command *command = invocation->command;
    bool is_long = name[1] == '-';
    struct nearest nearest = {.wanted = name + 1 + is_long};
    const struct command_option *option = NULL;
    for (size_t i = 0; (option = command_option_at(command, invocation->has_target, i)); i++) {
        if (names_option(name, option))
            return option;
        nearest_offer(&nearest, option->name);
    }
    if (*nearest.name)
        error_set(ERROR_USAGE, 0, "there is no option %s; did you mean --%s?", name, nearest.name);
    else if (command)
        error_set(ERROR_USAGE, 0, "%s has no option %s; 'obhead help %s' lists its options",
                  command->name, name, command->name);
    else
        error_set(ERROR_USAGE, 0, "there is no option %s before a command; see 'obhead help'",
                  name);
    return NULL;
}

static bool check_number(const char *dashes, const char *name, const char *word)
{
    uint64_t number = 0;
    return word_read_number(word, &number) ||
           fail(ERROR_USAGE, "%s%s cannot be '%s'; give a whole number, 0 or more", dashes, name,
                word);
}

static bool check_value(const struct command_option *option, const char *value)
{
    if (option->kind == VALUE_NUMBER)
        return check_number("--", option->name, value);
    uint64_t amount = 0;
    if (option->kind == VALUE_DURATION && !word_read_duration(value, &amount))
        return fail(ERROR_USAGE, "--%s cannot be '%s'; give a time such as 500ms, 30s, 5m or 1h",
                    option->name, value);
    if (option->kind == VALUE_SIZE && !word_read_size(value, &amount))
        return fail(ERROR_USAGE, "--%s cannot be '%s'; give a size such as 512M or 1.5G",
                    option->name, value);
    SCOPED_TEXT(listed);
    size_t count = command_choice_count(option);
    for (size_t i = 0; i < count; i++) {
        if (!strcmp(value, option->choices[i]))
            return true;
        if (i)
            text_append(&listed, i + 1 < count ? ", " : " or ");
        text_append(&listed, option->choices[i]);
    }
    return !count || fail(ERROR_USAGE, "--%s cannot be '%s'; give %s", option->name, value,
                          text_string(&listed));
}

static bool fail_without(const char *cause, const struct command_option *option)
{
    SCOPED_TEXT(value);
    command_append_value(&value, option);
    if (option->letter)
        return fail(ERROR_USAGE, "--%s %s; write -%c %s", option->name, cause, option->letter,
                    text_string(&value));
    return fail(ERROR_USAGE, "--%s %s; write --%s %s", option->name, cause, option->name,
                text_string(&value));
}

/* Advances *word if the option's value is the next word. */
static bool parse_option(struct invocation *invocation, const char *const **word,
                         const char *const *end)
{
    const char *equals = strchrnul(**word, '=');
    const char *name = arena_copy(&invocation->arena, **word, (size_t)(equals - **word));
    const struct command_option *option = name ? find_option(invocation, name) : NULL;
    if (!option)
        return false;
    if (*equals && !option->value)
        return fail(ERROR_USAGE, "--%s takes no value; write it alone", option->name);

    const char *value = *equals ? equals + 1 : "";
    if (option->value && !*equals && *word + 1 < end)
        value = *++*word;
    else if (option->value && !*equals)
        invocation->awaiting = option;
    if (option->value && !*value)
        return fail_without("needs a value", option);
    return check_value(option, value) &&
           vector_push(&invocation->options, (struct given_option){option->name, value});
}

static bool may_be_target(const struct invocation *invocation, const char *word)
{
    return !invocation->has_target && !invocation->wants_help &&
           (word_is_number(word) || strpbrk(word, "./") || access(word, F_OK) == 0);
}

static bool imply_command(struct invocation *invocation)
{
    invocation->is_implied = true;
    return (invocation->command = invocation->find_command("report"));
}

static bool parse_operand(struct invocation *invocation, const char *word)
{
    if (invocation->is_implied && invocation->arguments.count && invocation->find_command(word))
        return fail(ERROR_USAGE, "the command comes before the target, as in 'obhead %s %s'", word,
                    invocation->arguments.items[0]);
    if (invocation->command)
        return vector_push(&invocation->arguments, word);
    if (!strcmp(word, "help"))
        return invocation->wants_help = true;
    invocation->command = invocation->find_command(word);
    return invocation->command || (may_be_target(invocation, word) && imply_command(invocation) &&
                                   vector_push(&invocation->arguments, word));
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

/* In a debugger nobody quotes a C expression or SQL, so any surplus words belong to that. */
static bool joins_expression(const struct invocation *invocation)
{
    enum value_kind kind = invocation->command->arguments[0].kind;
    return invocation->has_host && (kind == VALUE_OBJECT || kind == VALUE_SQL);
}

static bool join_expression(struct invocation *invocation)
{
    size_t count = invocation->arguments.count;
    if (!joins_expression(invocation) || !count || argument_at(invocation->command, count - 1))
        return true;
    size_t following = 0;
    while (argument_at(invocation->command, following + 1))
        following++;
    const char **items = invocation->arguments.items;
    SCOPED_TEXT(joined);
    for (size_t i = 0; i < count - following; i++)
        text_printf(&joined, "%s%s", i ? " " : "", items[i]);
    memmove(items + 1, items + count - following, following * sizeof *items);
    invocation->arguments.count = following + 1;
    items[0] = text_keep(&joined, &invocation->arena);
    return items[0];
}

static bool check_arguments(const struct invocation *invocation)
{
    const struct command *command = invocation->command;
    size_t count = invocation->arguments.count;
    for (size_t i = 0; i < count; i++) {
        const char *word = invocation->arguments.items[i];
        const struct command_argument *argument = argument_at(command, i);
        if (!argument)
            return fail_with_usage(invocation, "one argument too many: ", word);
        if (argument->kind == VALUE_NUMBER && !check_number("", argument->name, word))
            return false;
    }
    if (count < COMMAND_MAX_ARGUMENTS && command->arguments[count].name &&
        !is_optional(&command->arguments[count]))
        return fail_with_usage(invocation, "an argument is missing", "");
    for (size_t i = 0; i < command_own_option_count(command); i++) {
        const struct command_option *option = &command->options[i];
        if (option->is_required && !invocation_option(invocation, option->name))
            return fail_without("is missing", option);
    }
    return true;
}

/* A file does not pass through the report. So --redact allows one only from a command that reads no
 * target, or that promises with its --values option to leave values out. */
static bool check_redaction(const struct invocation *invocation)
{
    const struct command *command = invocation->command;
    const char *file = NULL;
    bool withholds_values = command->arguments[0].kind == VALUE_FILE;
    if (!invocation_option(invocation, "redact"))
        return true;
    if (invocation_option(invocation, "values"))
        return fail(ERROR_USAGE, "--values adds what --redact removes; leave one of them out");
    for (size_t i = 0; i < command_own_option_count(command); i++) {
        const struct command_option *option = &command->options[i];
        withholds_values |= strcmp(option->name, "values") == 0;
        if (option->kind == VALUE_FILE && invocation_option(invocation, option->name))
            file = option->name;
    }
    return !file || withholds_values ||
           fail(ERROR_USAGE,
                "the file of %s --%s holds the program's data, and cannot be redacted; keep it "
                "private, and use --redact with the commands that read it",
                command->name, file);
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
    if (!invocation->command &&
        !(invocation_option(invocation, "pid") && imply_command(invocation)))
        return fail(ERROR_USAGE, "no command was given; 'obhead help' lists them");
    if (invocation->command->needs_host && !invocation->has_host)
        return fail(ERROR_USAGE, "%s works only in GDB; start that with 'obhead gdb'",
                    invocation->command->name);
    return take_target(invocation) && join_expression(invocation) && check_arguments(invocation) &&
           check_redaction(invocation) &&
           (!invocation_option(invocation, "children") ||
            !invocation_has_many_targets(invocation) ||
            fail(ERROR_USAGE, "--children takes one target; leave out the others"));
}

bool invocation_has_many_targets(const struct invocation *invocation)
{
    const struct command_argument *first = invocation->command->arguments;
    return first->kind == VALUE_TARGET && first->occurrence == ZERO_OR_MORE &&
           invocation->arguments.count;
}

enum value_kind invocation_next_kind(const struct invocation *invocation)
{
    if (invocation->awaiting)
        return invocation->awaiting->kind;
    if (!invocation->command || invocation->wants_help)
        return VALUE_WORD;
    size_t index = invocation->arguments.count;
    bool lacks_target = command_takes_target(invocation->command, invocation->has_target) &&
                        !invocation->target && !invocation_option(invocation, "pid");
    if (lacks_target && !index)
        return VALUE_TARGET;
    const struct command_argument *argument =
        argument_at(invocation->command, joins_expression(invocation) ? 0 : index - lacks_target);
    return argument ? argument->kind : VALUE_WORD;
}

void invocation_free(struct invocation *invocation)
{
    vector_free(&invocation->arguments);
    vector_free(&invocation->options);
    arena_free(&invocation->arena);
}
