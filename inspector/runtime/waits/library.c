#include "runtime/waits/library.h"

#include "runtime/waits/peek.h"

enum library_module {
    OTHER_MODULE,
    THREADING,
    QUEUE,
    FUTURES,
    THREAD_POOL,
    PROCESS_POOL,
    IMPORTLIB,
    PLUMBING, /* it defines no wait, but is not the code that asked for one */
};

static const struct {
    const char *name;
    enum library_module module;
} module_names[] = {
    {"threading", THREADING},
    {"queue", QUEUE},
    {"Queue", QUEUE},
    {"concurrent.futures._base", FUTURES},
    {"concurrent.futures.thread", THREAD_POOL},
    {"multiprocessing.pool", PROCESS_POOL},
    {"importlib._bootstrap", IMPORTLIB},
    {"_frozen_importlib", IMPORTLIB},
    {"multiprocessing.synchronize", PLUMBING},
    {"contextlib", PLUMBING},
    {"logging", PLUMBING},
    {"importlib", PLUMBING},
};

/* A function that makes a wait of one kind out of another. WAIT_NONE stands for the plain lock. */
static const struct layer {
    enum library_module module;
    const char *function;
    enum wait_kind inner;
    enum wait_kind kind;
    const char *variable; /* that has the object, or a weak reference to it */
    const char *class; /* where methods share a name: theirs, and an attribute that only it has */
    const char *attribute;
} layers[] = {
    {THREADING, "wait", WAIT_NONE, WAIT_CONDITION, "self", "Condition", "waiters"},
    {THREADING, "wait", WAIT_CONDITION, WAIT_EVENT, "self", "Event", "flag"},
    {THREADING, "wait", WAIT_CONDITION, WAIT_BARRIER, "self", "Barrier", "parties"},
    {THREADING, "acquire", WAIT_CONDITION, WAIT_SEMAPHORE, "self", "Semaphore", "value"},
    {THREADING, "acquire", WAIT_NONE, WAIT_LOCK, "self", "RLock", "block"},
    {THREADING, "_acquire_restore", WAIT_NONE, WAIT_LOCK, "self", "RLock", "block"},
    {THREADING, "_wait_for_tstate_lock", WAIT_NONE, WAIT_THREAD, "self", NULL, NULL},
    {THREADING, "join", WAIT_NONE, WAIT_THREAD, "self", NULL, NULL},
    {THREADING, "join", WAIT_CONDITION, WAIT_THREAD, "self", NULL, NULL},
    {THREADING, "_shutdown", WAIT_NONE, WAIT_THREAD, "lock", NULL, NULL},
    {QUEUE, "get", WAIT_CONDITION, WAIT_QUEUE_GET, "self", NULL, NULL},
    {QUEUE, "get", WAIT_SEMAPHORE, WAIT_QUEUE_GET, "self", NULL, NULL},
    {QUEUE, "put", WAIT_CONDITION, WAIT_QUEUE_PUT, "self", NULL, NULL},
    {QUEUE, "join", WAIT_CONDITION, WAIT_QUEUE_JOIN, "self", NULL, NULL},
    {FUTURES, "result", WAIT_CONDITION, WAIT_FUTURE, "self", NULL, NULL},
    {FUTURES, "exception", WAIT_CONDITION, WAIT_FUTURE, "self", NULL, NULL},
    {FUTURES, "wait", WAIT_EVENT, WAIT_FUTURES, "not_done", NULL, NULL},
    {FUTURES, "as_completed", WAIT_EVENT, WAIT_FUTURES, "pending", NULL, NULL},
    {THREAD_POOL, "_worker", WAIT_QUEUE_GET, WAIT_WORK, "executor_reference", NULL, NULL},
    {PROCESS_POOL, "worker", WAIT_QUEUE_GET, WAIT_WORK, "inqueue", NULL, NULL},
    {PROCESS_POOL, "wait", WAIT_EVENT, WAIT_FUTURE, "self", NULL, NULL},
    {PROCESS_POOL, "wait", WAIT_CONDITION, WAIT_FUTURE, "self", NULL, NULL},
    {IMPORTLIB, "acquire", WAIT_NONE, WAIT_IMPORT, "self", NULL, NULL},
};

static enum library_module module_of(struct python *python, address_t globals)
{
    address_t name = peek_item(python, globals, "__name__");
    for (size_t i = 0; i < COUNT_OF(module_names); i++) {
        if (peek_is_text(python, name, module_names[i].name))
            return module_names[i].module;
    }
    return OTHER_MODULE;
}

bool library_has_globals(struct python *python, address_t globals)
{
    return module_of(python, globals) != OTHER_MODULE;
}

/* Whether the innermost frame may be blocked in the plain lock that it makes its wait from. */
static bool is_on_plain_lock(struct python *python, const struct frame *frame,
                             const struct layer *layer, const struct wait *wait)
{
    if (layer->kind != WAIT_CONDITION || wait->kind != WAIT_LOCK || !wait->object)
        return true;
    /* Once it has been notified, a Condition's wait() waits for the Condition's lock instead. */
    return peek_variable(python, frame, "waiter") == wait->object;
}

static bool has_timeout(struct python *python, const struct frame *frame)
{
    address_t timeout = peek_variable(python, frame, "timeout");
    return timeout && timeout != python->none && peek_integer(python, timeout) != -1;
}

static const char *describe(struct python *python, const struct wait *wait, struct arena *arena)
{
    address_t object = wait->object;
    if (wait->kind == WAIT_QUEUE_JOIN) {
        int64_t count = peek_integer(python, peek_attribute(python, object, "unfinished_tasks"));
        return arena_printf(arena, "%" PRId64 " unfinished item%s", count, count == 1 ? "" : "s");
    }
    if (wait->kind == WAIT_BARRIER)
        return arena_printf(arena, "%" PRId64 " of %" PRId64 " have arrived",
                            peek_integer(python, peek_attribute(python, object, "_count")),
                            peek_integer(python, peek_attribute(python, object, "_parties")));
    const char *module = wait->kind == WAIT_IMPORT
                             ? peek_text(python, peek_attribute(python, object, "name"), arena)
                             : NULL;
    return module ? arena_printf(arena, "module %s", module) : NULL;
}

static void apply_layers(struct python *python, const struct frame *frame,
                         enum library_module module, bool is_innermost, struct arena *arena,
                         struct wait *wait)
{
    for (const struct layer *layer = layers; layer < layers + COUNT_OF(layers); layer++) {
        bool fits = layer->inner == WAIT_NONE ? is_innermost : layer->inner == wait->kind;
        if (layer->module != module || !fits || !peek_is_function(python, frame, layer->function))
            continue;
        address_t object = peek_variable(python, frame, layer->variable);
        if ((layer->class && !peek_private(python, object, layer->class, layer->attribute)) ||
            (layer->inner == WAIT_NONE && !is_on_plain_lock(python, frame, layer, wait)))
            continue;
        if (layer->inner == WAIT_NONE)
            wait->has_timeout |= has_timeout(python, frame);
        wait->kind = layer->kind;
        wait->object = peek_referent(python, object);
        wait->detail = describe(python, wait, arena);
        return;
    }
}

void library_wait_find(struct python *python, const frame_list *frames, struct arena *arena,
                       struct wait *wait)
{
    /* Python 2 waits with a timeout by sleeping in a loop. */
    bool may_be_lock = wait->kind == WAIT_NONE || wait->kind == WAIT_LOCK ||
                       wait->kind == WAIT_THREAD || wait->kind == WAIT_SLEEP;
    for (wait->level = 0; wait->level < frames->count; wait->level++) {
        const struct frame *frame = &frames->items[wait->level];
        enum library_module module = module_of(python, frame->globals);
        if (module == OTHER_MODULE)
            return;
        apply_layers(python, frame, module, may_be_lock && !wait->level, arena, wait);
    }
}
