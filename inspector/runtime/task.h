/* A task: code that has a stack, and that a library schedules instead of the kernel. */
#pragma once

#include "object/frames/future.h"
#include "runtime/stack.h"
#include "runtime/stdlib_values.h"

#define MAIN_GREENLET_NAME "main" /* ours, for the greenlet that a thread starts in */

enum task_kind {
    TASK_ASYNCIO,
    TASK_TRIO,
    TASK_GREENLET,
    TASK_KIND_COUNT,
};

struct task {
    enum task_kind kind;
    address_t address;
    const char *name;       /* or NULL; it lives as long as `python` does */
    const char *given_name; /* the same, even if it must not be shown */
    enum future_state state;
    address_t coroutine; /* 0 in a greenlet */
    address_t awaited;   /* the future that will wake an asyncio task, or 0 */
    address_t exception; /* that it ended with, or 0 */
};

/* Finds instances by their type. No list has the greenlets, so only a search of the heap can. */
typedef bool type_filter(struct python *python, const struct type *type);
struct instance_finder {
    bool (*find)(void *context, type_filter *is_wanted, address_list *found);
    void *context;
};
