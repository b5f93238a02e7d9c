/* What may follow on a command line: commands, options, files and paths. */
#include "base/escape.h"
#include "command/operand.h"
#include "command/session.h"
#include "command/topics.h"
#include "command/words.h"
#include "obhead/debugger.h"
#include "object/attributes/attribute.h"
#include "object/dict.h"
#include "object/frames/variables.h"
#include "object/string.h"
#include "runtime/modules.h"

#include <glob.h>

struct completer {
    struct obhead_session *session;
    struct obhead_completions *result;
    const char *typed; /* the part of the last word that candidates must start with */
    struct text endings;
};

static void offer(struct completer *completer, const char *candidate)
{
    size_t length = strlen(completer->typed);
    if (strncmp(candidate, completer->typed, length) != 0)
        return;
    escape_bytes(&completer->endings, candidate + length, strlen(candidate + length),
                 ESCAPE_CONTROLS);
    text_append_char(&completer->endings, '\n');
}

static void offer_commands(struct completer *completer)
{
    for (size_t i = 0; command_at(i); i++)
        offer(completer, command_at(i)->name);
}

static void offer_options(struct completer *completer, const struct command *command)
{
    const struct command_option *option = NULL;
    for (size_t i = 0; (option = command_option_at(command, true, i)); i++) {
        SCOPED_TEXT(reference_name);
        text_printf(&reference_name, "--%s", option->name);
        offer(completer, text_string(&reference_name));
    }
}

static void offer_files(struct completer *completer, const char *start)
{
    SCOPED_TEXT(pattern);
    glob_t found = {0};
    text_printf(&pattern, "%s*", start);
    if (glob(text_string(&pattern), GLOB_MARK, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            offer(completer, found.gl_pathv[i]);
        /* A lone folder would end the word. */
        const char *first = found.gl_pathv[0];
        if (found.gl_pathc == 1 && start == completer->typed && first[strlen(first) - 1] == '/')
            offer_files(completer, first);
    }
    globfree(&found);
}

/* False if the word before is no option that takes a value. */
static bool offer_values(struct completer *completer, const struct command *command,
                         const char *before)
{
    const struct command_option *option = command_option_awaiting(command, true, before);
    if (!option)
        return false;
    if (strstr(option->value, "FILE") || !strcmp(option->value, "DIR"))
        offer_files(completer, completer->typed);
    const char *choice = NULL;
    int length = 0;
    for (size_t i = 0; (choice = command_option_choice(option, i, &length)); i++) {
        SCOPED_TEXT(word);
        text_append_bytes(&word, choice, (size_t)length);
        offer(completer, text_string(&word));
    }
    return true;
}

static void offer_string(struct completer *completer, struct python *python, address_t string)
{
    SCOPED_TEXT(name);
    if (string_append(python, string, &name))
        offer(completer, text_string(&name));
}

static void offer_keys(struct completer *completer, struct python *python, address_t dict)
{
    struct dict_cursor cursor;
    struct dict_entry entry;
    if (!dict_open(python, dict, &cursor))
        return;
    while (dict_next(&cursor, &entry))
        offer_string(completer, python, entry.key);
}

static void offer_attributes(struct completer *completer, struct request *request, const char *dot)
{
    CLEANUP(attribute_list_free) struct attribute_list list = {0};
    CLEANUP(free_pointer)
    char *holder = strndup(completer->typed, (size_t)(dot - completer->typed));
    struct object object;
    if (!(holder || fail_no_memory()) || !operand_object(request, holder, &object) ||
        !attribute_list_make(request->python, object, NULL, &list))
        return;
    completer->typed = dot + 1;
    vector_for_each (attribute, &list.attributes)
        if (identifier_length(attribute->name) == attribute->name_length && !attribute->shadowed &&
            (dot[1] == '_' || !is_dunder(attribute->name, attribute->name_length)))
            offer(completer, attribute->name);
}

static void offer_variables(struct completer *completer, struct request *request)
{
    CLEANUP(selection_free) struct selection selection = {0};
    CLEANUP(vector_free) variable_list variables = {0};
    if (!selection_read(request, &selection) ||
        !variables_list(request->python, selection_frame(&selection), &variables))
        return;
    vector_for_each (variable, &variables)
        offer_string(completer, request->python, variable->name);
    offer_keys(completer, request->python, selection_frame(&selection)->globals);
}

/* What cannot be read is not offered, and is no failure. */
static void offer_paths(struct completer *completer)
{
    struct request request;
    struct path_end modules;
    const char *dot = strrchr(completer->typed, '.');
    /* After a dot the host would offer every C symbol, as if it stood alone. */
    completer->result->wants_object = !dot;
    if (!session_begin_call(completer->session, &request))
        return;
    if (modules_follow_path(request.python, "sys.modules", &modules))
        offer_keys(completer, request.python, modules.value.object);
    if (dot)
        offer_attributes(completer, &request, dot);
    else
        offer_variables(completer, &request);
}

static void offer_for(struct completer *completer, const char *const *words, size_t count)
{
    const struct command *command = count ? command_find(words[0]) : NULL;
    if (!count || !strcmp(words[0], "help"))
        offer_commands(completer);
    else if (!command || offer_values(completer, command, words[count - 1]))
        return;
    else if (*completer->typed == '-')
        offer_options(completer, command);
    else if (command->usage && (strstr(command->usage, "OBJECT") || strstr(command->usage, "TYPE")))
        offer_paths(completer);
    else if (command->max_arguments && !command->needs_host)
        offer_files(completer, completer->typed);
}

bool obhead_complete(struct obhead_session *session, const char *line,
                     struct obhead_completions *completions)
{
    CLEANUP(words_free) struct words words = {0};
    struct completer completer = {.session = session, .result = completions, .typed = ""};
    *completions = (struct obhead_completions){0};
    error_watch_memory();
    if (!words_split(&words, line))
        return session_end_call(session, false);
    if (words.list.count && line[strlen(line) - 1] != ' ')
        completer.typed = words.list.items[--words.list.count];

    offer_for(&completer, words.list.items, words.list.count);
    arena_free(&session->results);
    completions->endings = text_keep(&completer.endings, &session->results);
    text_free(&completer.endings);
    return session_end_call(session, completions->endings);
}
