/* One finding of `report`, as plain data that any format can show. */
#pragma once

#include "runtime/crash/crash.h"
#include "target/origin.h"

enum problem_kind {
    PROBLEM_NO_GIL,
    PROBLEM_CXX_EXCEPTION,
    PROBLEM_HEAP_CORRUPTION,
    PROBLEM_STACK_OVERFLOW,
    PROBLEM_NULL_DEREFERENCE,
    PROBLEM_BAD_ADDRESS,
    PROBLEM_BUS_ERROR,
    PROBLEM_ABORT,
    PROBLEM_SIGNAL,
    PROBLEM_FINALIZATION,
    PROBLEM_DEADLOCK,

    /* A healthy program may have these. */
    PROBLEM_CONTENTION,
    PROBLEM_LARGE_HOLDER,
    PROBLEM_NATIVE_MEMORY,
    PROBLEM_FRAGMENTATION,
    PROBLEM_WASTE,
};

const char *problem_kind_name(enum problem_kind kind);

static inline bool problem_kind_is_grave(enum problem_kind kind)
{
    return kind <= PROBLEM_DEADLOCK;
}

/* `summary`, `evidence` and `next` may contain paths, but no other data of the target. */
struct problem {
    enum problem_kind kind;
    struct text summary;
    const char *message;   /* the target's own, which completes the summary; or NULL */
    struct text evidence;  /* lines, each of which ends with a NUL */
    struct text next;      /* the command that shows more */
    struct text signature; /* the same for the same cause in any run of a program */

    const frame_references *frames;  /* where it crashed, or NULL */
    const frame_references *cycle;   /* the calls that overflowed the stack, or NULL */
    const struct stack_owner *owner; /* the thread that crashed, or that others wait for; or NULL */
    const struct deadlock *deadlock; /* or NULL */
    bool has_address;
    address_t address;
    uint64_t bytes; /* of memory, or 0 */
};

struct problem_list {
    VECTOR(struct problem) all;
    const struct command_line *target_words; /* that name the target in a command */
};

/* Returns the new problem, which is valid until the next is added; NULL on failure. */
struct problem *problem_add(struct problem_list *list, enum problem_kind kind, const char *summary,
                            ...) PRINTF_LIKE(3, 4);
void problem_add_evidence(struct problem *problem, const char *format, ...) PRINTF_LIKE(2, 3);

/* `words` are the command's name, then what follows the target, and then NULL. */
void problem_set_next(const struct problem_list *list, struct problem *problem,
                      const char *const *words);
#define PROBLEM_NEXT(list, problem, ...) \
    problem_set_next(list, problem, (const char *const[]){__VA_ARGS__, NULL})

void problem_list_free(struct problem_list *list);

/* These append `thread 4711 "billing"`, and a frame's function in a way that no address changes. */
void problem_append_who(struct text *out, struct who who);
void problem_append_function(struct text *out, const struct stack_frame *frame);
