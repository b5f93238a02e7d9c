/* Completes a command line in a debugger: commands, options, files and paths to objects. */
#include "base/escape.h"
#include "command/debugger/selection.h"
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
        SCOPED_TEXT(name);
        text_printf(&name, "--%s", option->name);
        offer(completer, text_string(&name));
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
        /* The host ends the word after a single candidate, so a folder is offered with its files.
         */
        const char *first = found.gl_pathv[0];
        if (found.gl_pathc == 1 && start == completer->typed && first[strlen(first) - 1] == '/')
            offer_files(completer, first);
    }
    globfree(&found);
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
    CLEANUP(selection_free) struct frame_selection selection = {0};
    CLEANUP(vector_free) variable_list variables = {0};
    if (!selection_read(request, &selection) ||
        !variables_list(request->python, selection_frame(&selection), &variables))
        return;
    vector_for_each (variable, &variables)
        offer_string(completer, request->python, variable->name);
    offer_keys(completer, request->python, selection_frame(&selection)->globals);
}

/* Offers modules, variables and attributes. Any that cannot be read are left out silently. */
static void offer_paths(struct completer *completer)
{
    struct request request;
    struct path_end modules;
    const char *dot = strrchr(completer->typed, '.');
    /* After a dot the host would offer every C symbol, as if the word began there. */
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
    CLEANUP(invocation_free)
    struct invocation invocation = {
        .find_command = command_find, .has_host = true, .has_target = true};
    /* The line is unfinished, so parsing may fail. The words parsed so far are kept. */
    invocation_parse(&invocation, count, words);
    const struct command_option *option = invocation.awaiting;
    enum value_kind kind = invocation_next_kind(&invocation);
    if (!count || !strcmp(words[0], "help"))
        offer_commands(completer);
    else if (invocation.command && !option && *completer->typed == '-')
        offer_options(completer, invocation.command);
    else if (kind == VALUE_OBJECT || kind == VALUE_TYPE)
        offer_paths(completer);
    else if (kind == VALUE_FILE || kind == VALUE_FOLDER || kind == VALUE_TARGET)
        offer_files(completer, completer->typed);
    for (size_t i = 0; option && i < command_choice_count(option); i++)
        offer(completer, option->choices[i]);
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
