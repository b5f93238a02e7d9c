/* The entry point of the obhead program, which passes its arguments to the library. */
#include "cli/complete.h"
#include "cli/gdb.h"
#include "cli/terminal.h"
#include "command/invocation.h"
#include "command/topics.h"

#include <string.h>

static bool answers_when_cancelled(size_t word_count, const char *const *words)
{
    CLEANUP(invocation_free) struct invocation invocation = {.find_command = command_find};
    return invocation_parse(&invocation, word_count, words) && invocation.command &&
           invocation.command->answers_when_cancelled;
}

int main(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "gdb")) {
        terminal_print_error(gdb_start(argv + 2, (size_t)argc - 2));
        return OBHEAD_NO_ANSWER;
    }
    if (argc > 2 && !strcmp(argv[1], "--complete")) {
        complete_print((const char *const *)argv + 2, (size_t)argc - 3);
        return OBHEAD_ANSWERED;
    }
    struct obhead_session *session = obhead_session_create(NULL);
    if (!session) {
        terminal_print_error("out of memory");
        return OBHEAD_NO_ANSWER;
    }
    struct terminal terminal;
    size_t word_count = argc > 1 ? (size_t)argc - 1 : 0;
    const char *const *words = (const char *const *)argv + 1;
    struct obhead_output output =
        terminal_open(&terminal, answers_when_cancelled(word_count, words));
    enum obhead_status status = obhead_run(session, word_count, words, &output);
    terminal_close(&terminal);
    if (*obhead_message(session))
        terminal_print_error(obhead_message(session));
    obhead_session_destroy(session);
    return (int)status;
}
