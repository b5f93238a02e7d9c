/* An input is what a user types: a core's number, then a path, a literal or the start of a line. */
#include "command/invocation.h"
#include "command/topics.h"
#include "command/words.h"
#include "debugger.h"
#include "fuzz.h"
#include "object/attributes/literal.h"

#include <string.h>

static void parse_literal(const char *text)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct literal literal;
    const char *rest = text;
    if (literal_parse(&rest, &arena, &literal))
        require(rest > text && rest <= text + strlen(text));
}

/* It is not run, since it may name a file to write. */
static void parse_line(const char *line)
{
    CLEANUP(words_free) struct words words = {0};
    CLEANUP(invocation_free) struct invocation invocation = {.find_command = command_find};
    if (words_split(&words, line))
        (void)!invocation_parse(&invocation, words.list.count, words.list.items);
}

void fuzz(const uint8_t *bytes, size_t size)
{
    struct debugger *debugger = size ? debugger_on_core(bytes[0]) : NULL;
    if (!debugger)
        return;
    CLEANUP(free_pointer) char *text = strndup((const char *)bytes + 1, size - 1);
    require(text);
    parse_literal(text);
    parse_line(text);
    debugger_expand(debugger, text);
    struct obhead_completions completions;
    if (obhead_complete(debugger->session, text, &completions))
        require(is_plain_text(completions.endings, strlen(completions.endings)));
}
