#include "command/topics.h"

#include "base/nearest.h"
#include "command/words.h"

#include <string.h>

const struct command *command_at(size_t index)
{
    for (const struct topic *const *topic = topics; *topic; topic++)
        for (const struct command *const *command = (*topic)->commands; *command; command++)
            if (index-- == 0)
                return *command;
    return NULL;
}

const struct command *command_find(const char *name)
{
    struct nearest nearest = {.wanted = name};
    const struct command *command = NULL;
    for (size_t i = 0; (command = command_at(i)); i++) {
        if (!strcmp(command->name, name))
            return command;
        nearest_offer(&nearest, command->name);
    }
    if (word_is_number(name))
        error_set(ERROR_USAGE, 0, "the command comes before the target, as in 'obhead stack %s'",
                  name);
    else if (!strcmp(name, "gdb"))
        error_set(ERROR_USAGE, 0,
                  "in a shell, 'obhead gdb [TARGET] [ARGUMENTS]' starts GDB with obhead loaded; "
                  "there, 'help obhead' lists the commands");
    else if (*nearest.name)
        error_set(ERROR_USAGE, 0, "there is no command '%s'; did you mean '%s'?", name,
                  nearest.name);
    else
        error_set(ERROR_USAGE, 0, "there is no command '%s'; 'obhead help' lists them", name);
    return NULL;
}
