#include "command/diagnosis/problem.h"

#include <string.h>

enum {
    LONGEST_FUNCTION = 120
};

const char *problem_kind_name(enum problem_kind kind)
{
    static const char *const names[] = {
        [PROBLEM_NO_GIL] = "no-gil",
        [PROBLEM_CXX_EXCEPTION] = "cxx-exception",
        [PROBLEM_HEAP_CORRUPTION] = "heap-corruption",
        [PROBLEM_STACK_OVERFLOW] = "stack-overflow",
        [PROBLEM_NULL_DEREFERENCE] = "null-dereference",
        [PROBLEM_BAD_ADDRESS] = "bad-address",
        [PROBLEM_BUS_ERROR] = "bus-error",
        [PROBLEM_ABORT] = "abort",
        [PROBLEM_SIGNAL] = "signal",
        [PROBLEM_FINALIZATION] = "finalization",
        [PROBLEM_DEADLOCK] = "deadlock",
        [PROBLEM_CONTENTION] = "contention",
        [PROBLEM_LARGE_HOLDER] = "large-holder",
        [PROBLEM_NATIVE_MEMORY] = "native-memory",
        [PROBLEM_FRAGMENTATION] = "fragmentation",
        [PROBLEM_WASTE] = "waste",
    };
    return names[kind];
}

struct problem *problem_add(struct problem_list *list, enum problem_kind kind, const char *summary,
                            ...)
{
    if (!vector_push(&list->all, (struct problem){.kind = kind}))
        return NULL;
    struct problem *problem = &list->all.items[list->all.count - 1];
    va_list arguments;
    va_start(arguments, summary);
    text_vprintf(&problem->summary, summary, arguments);
    va_end(arguments);
    text_append(&problem->signature, problem_kind_name(kind));
    return problem;
}

void problem_add_evidence(struct problem *problem, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&problem->evidence, format, arguments);
    va_end(arguments);
    text_append_char(&problem->evidence, '\0');
}

void problem_set_next(const struct problem_list *list, struct problem *problem,
                      const char *const *words)
{
    CLEANUP(command_line_free) struct command_line line = {0};
    const struct text *target = &list->target_words->words;
    text_printf(&line.words, "obhead%c%s%c", 0, *words, 0);
    text_append_bytes(&line.words, text_string(target), target->length);
    while (*++words)
        text_printf(&line.words, "%s%c", *words, 0);
    command_line_format(&problem->next, &line);
}

void problem_list_free(struct problem_list *list)
{
    vector_for_each (problem, &list->all) {
        text_free(&problem->summary);
        text_free(&problem->evidence);
        text_free(&problem->next);
        text_free(&problem->signature);
    }
    vector_free(&list->all);
}

void problem_append_who(struct text *out, struct who who)
{
    if (who.kind == WHO_PROCESS)
        text_printf(out, "process %" PRIu64, who.id);
    else if (who.name)
        text_printf(out, "\"%s\"", who.name);
    else if (who.kind == WHO_TASK)
        text_printf(out, "task " ADDRESS, who.id);
    else if (who.id)
        text_printf(out, "thread %" PRIu64, who.id);
    else
        text_append(out, "a thread");
}

/* The arguments of templates can fill a screen, and a part's suffix depends on the compiler. */
static void append_plain_name(struct text *out, const char *name)
{
    size_t start = out->length;
    unsigned nesting = 0;
    for (const char *next = name; *next && (nesting || *next != '.'); next++) {
        bool opens = *next == '<' && (nesting || (next > name && !strstr(name, "operator<")));
        nesting += opens;
        if (!nesting)
            text_append_char(out, *next);
        else if (*next == '>' && !--nesting)
            text_append(out, "<…>");
    }
    text_shorten(out, start + LONGEST_FUNCTION);
}

void problem_append_function(struct text *out, const struct stack_frame *frame)
{
    const struct frame_code *code = frame->code;
    if (!code->is_native)
        text_printf(out, "%s:%s", basename(code->file), code->function);
    else if (code->function)
        append_plain_name(out, code->function);
    else if (code->symbol.module)
        text_printf(out, "%s+" ADDRESS, basename(code->symbol.module), code->symbol.offset);
    else
        text_append(out, "code of no module");
}
