#include "runtime/stacks/task_waits.h"

#include "object/class.h"
#include "object/dict.h"
#include "object/identifier.h"
#include "object/string.h"
#include "runtime/asyncio_tasks.h"
#include "runtime/asyncio_waits.h"
#include "runtime/libraries/anyio.h"
#include "runtime/libraries/eventlet.h"
#include "runtime/libraries/trio.h"
#include "runtime/waits/library.h"
#include "runtime/waits/managers.h"
#include "runtime/waits/releases.h"

static const struct wait_rule *const rule_tables[] = {
    asyncio_wait_rules, anyio_wait_rules, trio_wait_rules, gevent_wait_rules, eventlet_wait_rules};

/* The packages that lie between a program's own call and the place where it sleeps. */
static const char *const library_packages[] = {
    "asyncio",   "anyio", "trio",  "gevent",    "eventlet", "sqlalchemy", "contextlib",
    "threading", "queue", "Queue", "selectors", "socket",   "ssl",        "concurrent"};

/* The modules whose functions are all methods of locks and queues. */
static const char *const primitive_modules[] = {"asyncio.locks", "asyncio.queues", "trio._sync",
                                                "anyio._core._synchronization"};

static const struct wait_rule await_task_rule = {
    .kind = WAIT_TASK, .holders = HOLDERS_ARE_ITSELF, .ending = ENDED_BY_ALL_HOLDERS};
static const struct wait_rule gather_rule = {.kind = WAIT_TASK, .ending = ENDED_BY_ALL_HOLDERS};

/* Under a monkey patch, the ident of a thread is the address of its greenlet. */
static const struct wait_rule patched_lock_rule = {
    .kind = WAIT_LOCK, .holders = "_owner", .ending = ENDED_BY_ALL_HOLDERS};
static const struct wait_rule patched_join_rule = {
    .kind = WAIT_THREAD, .holders = "_ident", .ending = ENDED_BY_ALL_HOLDERS};
static const struct wait_rule old_patched_lock_rule = {
    .kind = WAIT_LOCK, .holders = "_RLock__owner", .ending = ENDED_BY_ALL_HOLDERS};
static const struct wait_rule patched_semaphore_rule = {
    .kind = WAIT_SEMAPHORE, .ending = ENDED_BY_ANY_HOLDER, .units = "_initial_value"};

/* What the frames of one code object have to do with a wait. */
struct role {
    const char *module;
    const char *function;
    bool is_library;
    bool is_primitive;
    bool is_method;

    /* The latest rule that was chosen, since most frames of one code have one class of `self`. */
    bool has_chosen;
    const struct type *type;
    const struct wait_rule *rule;
};

void task_wait_reader_free(struct task_wait_reader *reader)
{
    address_map_free(&reader->roles);
    async_managers_free(&reader->managers);
    vector_free(&reader->awaited);
    gevent_waits_free(&reader->gevent);
    address_map_free(&reader->timed_greenlets);
}

static bool is_waker(struct python *python, const struct type *type)
{
    return gevent_can_wake(python, type) || eventlet_is_timeout(python, type);
}

static bool add_waker(struct task_wait_reader *reader, address_t address)
{
    struct python *python = reader->snapshot->reader.python;
    struct object object;
    address_t greenlet = 0;
    if (!object_open(python, address, &object))
        return false;
    if (!eventlet_is_timeout(python, object.type))
        return gevent_waits_add(python, &reader->gevent, address);
    return eventlet_read_timeout(python, address, &greenlet) &&
           (!greenlet || address_map_put(&reader->timed_greenlets, greenlet, reader));
}

bool task_wait_reader_find_wakers(struct task_wait_reader *reader)
{
    struct stack_snapshot *snapshot = reader->snapshot;
    struct instance_finder finder = snapshot->options.finder;
    CLEANUP(vector_free) address_list wakers = {0};
    if (!finder.find(finder.context, is_waker, &wakers) &&
        !survive_damage(snapshot->reader.python, &snapshot->reader.damage))
        return false;
    vector_for_each (waker, &wakers) {
        if (!add_waker(reader, *waker) &&
            !survive_damage(snapshot->reader.python, &snapshot->reader.damage))
            return false;
    }
    return true;
}

static bool is_method(struct python *python, const struct frame *frame, bool *has_self)
{
    struct code code;
    struct code_variable first;
    return code_open(python, frame->code, &code) &&
           (!code.variable_count ||
            (code_variable(python, &code, 0, &first) &&
             string_equals(python, first.name, "self", strlen("self"), has_self)));
}

static struct role *role_of(struct task_wait_reader *reader, const struct frame *frame,
                            const struct stack_frame *described)
{
    struct role *role = address_map_get(&reader->roles, frame->code);
    if (role)
        return role;
    struct python *python = reader->snapshot->reader.python;
    struct arena *arena = &reader->snapshot->reader.arena;
    SCOPED_TEXT(module);
    struct dict_entry name;
    struct object string = {0};
    if (!dict_find(python, frame->globals, "__name__", &name) ||
        (name.value && !(object_open(python, name.value, &string) &&
                         (!is_string(string) || string_append(python, name.value, &module)))) ||
        !(role = arena_alloc(arena, 1, sizeof *role)) ||
        !(role->module = text_keep(&module, arena)))
        return NULL;
    if (!is_method(python, frame, &role->is_method))
        return NULL;
    role->function = described->code->function;
    role->is_primitive =
        is_listed_name(role->module, primitive_modules, COUNT_OF(primitive_modules));
    text_truncate(&module, strcspn(role->module, "."));
    role->is_library =
        is_listed_name(text_string(&module), library_packages, COUNT_OF(library_packages));
    return address_map_put(&reader->roles, frame->code, role) ? role : NULL;
}

static bool has_class(const class_list *order, const char *name)
{
    vector_for_each (class, order) {
        if (class->type && strcmp(type_short_name(class->type), name) == 0)
            return true;
    }
    return false;
}

/* Sets `role->rule`, which may become NULL. `self` is zeroed in a plain function. */
static bool choose_rule(struct python *python, struct role *role, struct object self)
{
    if (role->has_chosen && role->type == self.type)
        return true;
    CLEANUP(vector_free) class_list order = {0};
    struct class class;
    if (self.type &&
        !(class_of(python, self, &class) && class_resolution_order(python, &class, &order)))
        return false;
    role->has_chosen = true;
    role->type = self.type;
    for (size_t i = 0; i < COUNT_OF(rule_tables); i++) {
        for (role->rule = rule_tables[i]; role->rule->module; role->rule++) {
            const struct wait_rule *rule = role->rule;
            if (strcmp(rule->module, role->module) == 0 &&
                (!*rule->function || strcmp(rule->function, role->function) == 0) &&
                (!rule->class || has_class(&order, rule->class)))
                return true;
        }
    }
    role->rule = NULL;
    return true;
}

static void set_wait(struct stack_owner *owner, const struct wait_rule *rule, address_t object)
{
    owner->task.rule = rule;
    owner->wait.kind = rule->kind;
    owner->wait.object = object;
    owner->wait.ending = rule->ending;
}

static bool apply_rule(struct python *python, const struct wait_rule *rule,
                       const struct frame *frame, address_t self, struct stack_owner *owner)
{
    struct variable object = {.value = rule->object ? self : 0};
    struct variable timeout = {0};
    bool has_timeout = false;
    if (rule->timeout && !(variables_find(python, frame, rule->timeout, &timeout) &&
                           stdlib_is_time_limit(python, timeout.value, &has_timeout)))
        return false;
    owner->wait.has_timeout |= has_timeout;
    if (rule->yields_to_inner && owner->wait.kind != WAIT_NONE)
        return true;
    if (rule->object && strcmp(rule->object, "self") != 0 &&
        !variables_find(python, frame, rule->object, &object))
        return false;
    set_wait(owner, rule, object.value);
    return !rule->refine || rule->refine(python, frame, &owner->wait);
}

/* Removes the first occurrence of an address. Returns false if there is none. */
static bool drop_first(address_list *list, address_t unwanted)
{
    vector_for_each (address, list) {
        if (*address == unwanted) {
            size_t later = --list->count - (size_t)(address - list->items);
            memmove(address, address + 1, later * sizeof *address);
            return true;
        }
    }
    return false;
}

/* A task in __aenter__() does not hold the primitive yet. A task in a Condition's wait() has
 * released that Condition, or the lock that it was made with. */
static bool note_primitive(struct task_wait_reader *reader, const struct role *role, address_t self)
{
    address_list *awaited = &reader->awaited;
    address_list *entered = &reader->managers.entered;
    address_t lock = 0;
    if (!(awaited->count && awaited->items[awaited->count - 1] == self) &&
        !vector_push(awaited, self))
        return false;
    bool is_waiting = strcmp(role->function, "wait") == 0;
    if (!entered->count || !(is_waiting || strcmp(role->function, "__aenter__") == 0) ||
        drop_first(entered, self))
        return true;
    if (is_waiting && !stdlib_attribute(reader->snapshot->reader.python, self, "_lock", &lock))
        return false;
    drop_first(entered, lock);
    return true;
}

/* Applies the rules to the innermost frames, and finds the first frame that is no library's. */
static bool read_library_frames(struct task_wait_reader *reader, const frame_list *frames,
                                struct stack_owner *owner)
{
    struct python *python = reader->snapshot->reader.python;
    for (size_t *level = &owner->wait.level; *level < frames->count; ++*level) {
        const struct frame *frame = &frames->items[*level];
        struct role *role = role_of(reader, frame, &owner->frames.items[*level]);
        struct variable variable = {0};
        struct object self = {0};
        if (!role || !role->is_library)
            return role;
        if (owner->is_running)
            continue;
        if ((role->is_method && !variables_find(python, frame, "self", &variable)) ||
            (variable.value && !object_open(python, variable.value, &self)) ||
            !choose_rule(python, role, self) ||
            (role->rule && !apply_rule(python, role->rule, frame, self.address, owner)) ||
            (role->is_primitive && self.type && !note_primitive(reader, role, self.address)))
            return false;
    }
    return true;
}

/* A monkey patch leaves threading.py and queue.py as they are, on top of the library's own lock. */
static void read_patched_wait(struct task_wait_reader *reader, const frame_list *frames,
                              struct stack_owner *owner)
{
    struct python *python = reader->snapshot->reader.python;
    struct wait *wait = &owner->wait;
    for (size_t level = 0; level < wait->level; level++) {
        const struct role *role = address_map_get(&reader->roles, frames->items[level].code);
        if (strcmp(role->module, "threading") != 0)
            continue;
        frame_list outer = {.items = frames->items + level, .count = frames->count - level};
        struct wait patched = {wait->kind == WAIT_SEMAPHORE ? WAIT_LOCK : wait->kind,
                               .object = wait->object};
        library_wait_find(python, &outer, &reader->snapshot->reader.arena, &patched);
        if (patched.object == wait->object)
            return;
        patched.has_timeout |= wait->has_timeout;
        patched.level = wait->level;
        *wait = patched;
        owner->task.rule = wait->kind == WAIT_THREAD      ? &patched_join_rule
                           : wait->kind == WAIT_SEMAPHORE ? &patched_semaphore_rule
                           : wait->kind != WAIT_LOCK      ? NULL
                           : python->features.python2     ? &old_patched_lock_rule
                                                          : &patched_lock_rule;
        wait->ending = owner->task.rule ? owner->task.rule->ending : ENDED_BY_ANYONE;
        return;
    }
}

static bool keep(struct task_wait_reader *reader, const address_list *list,
                 struct address_span *span)
{
    if (!list->count)
        return true;
    span->items =
        arena_copy(&reader->snapshot->reader.arena, list->items, list->count * sizeof *list->items);
    span->count = span->items ? list->count : 0;
    return span->items;
}

static bool keep_entered(struct task_wait_reader *reader, const frame_list *frames,
                         struct stack_owner *owner)
{
    address_list *entered = &reader->managers.entered;
    /* For a greenlet, managers_find() has done this. */
    for (size_t i = owner->wait.level; owner->task.kind != TASK_GREENLET && i < frames->count; i++)
        releases_drop_stepped_out(reader->snapshot->reader.python, &frames->items[i], entered);
    return keep(reader, entered, &owner->task.entered);
}

/* A future that is no more than that may still be a task, or the result of gather(). */
static bool read_future(struct task_wait_reader *reader, struct stack_owner *owner)
{
    struct python *python = reader->snapshot->reader.python;
    CLEANUP(vector_free) address_list gathered = {0};
    struct task future;
    address_t children = 0;
    address_t address = owner->wait.kind == WAIT_FUTURE ? owner->wait.object : owner->task.future;
    owner->wait.kind = WAIT_FUTURE;
    owner->wait.object = address;
    if (!task_open(python, address, &future) ||
        !stdlib_attribute(python, address, "_children", &children) ||
        !stdlib_items(python, children, &gathered))
        return false;
    if (future.coroutine || gathered.count)
        set_wait(owner, gathered.count ? &gather_rule : &await_task_rule, address);
    return keep(reader, &gathered, &owner->task.gathered);
}

/* Reads whether the task's library has put it to sleep. If not, it is only due to run. */
static bool read_sleep(struct task_wait_reader *reader, struct stack_owner *owner, bool *is_asleep)
{
    struct python *python = reader->snapshot->reader.python;
    if (owner->task.kind == TASK_TRIO)
        return trio_read_sleep(python, owner->address, is_asleep, &owner->wait.has_timeout);
    if (owner->task.kind == TASK_ASYNCIO) {
        owner->wait.has_timeout = reader->managers.has_timeout;
        owner->task.timed_group_count = reader->managers.timed_group_count;
        return !owner->task.future || asyncio_is_pending(python, owner->task.future, is_asleep);
    }
    struct gevent_wait wait = gevent_waits_get(&reader->gevent, owner->address);
    if (wait.rule)
        set_wait(owner, wait.rule, wait.object);
    owner->wait.has_timeout =
        wait.has_timeout || address_map_get(&reader->timed_greenlets, owner->address);
    *is_asleep = true;
    return keep(reader, &wait.joined, &owner->task.gathered);
}

bool task_wait_read(struct task_wait_reader *reader, const struct task_stack *stack,
                    struct stack_owner *owner)
{
    struct python *python = reader->snapshot->reader.python;
    bool is_greenlet = owner->task.kind == TASK_GREENLET;
    bool is_asleep = false;
    reader->awaited.count = reader->managers.entered.count = reader->managers.groups.count = 0;
    bool is_read = (is_greenlet ? managers_find(python, &stack->frames, &reader->managers.entered)
                                : owner->is_running || async_managers_find(python, &stack->frames,
                                                                           &reader->managers)) &&
                   (owner->is_running || read_sleep(reader, owner, &is_asleep)) &&
                   read_library_frames(reader, &stack->frames, owner) &&
                   (!owner->task.future ||
                    (owner->wait.kind != WAIT_NONE && owner->wait.kind != WAIT_FUTURE) ||
                    read_future(reader, owner)) &&
                   keep_entered(reader, &stack->frames, owner) &&
                   keep(reader, &reader->managers.groups, &owner->task.groups) &&
                   (!is_asleep || keep(reader, &reader->awaited, &owner->task.primitives));
    if (is_read && is_asleep && is_greenlet)
        read_patched_wait(reader, &stack->frames, owner);
    if (!is_read || !is_asleep) {
        owner->wait = (struct wait){.level = owner->wait.level};
        owner->task.rule = NULL;
    }
    if (owner->wait.kind == WAIT_SLEEP)
        owner->wait.has_timeout = false;
    return is_read;
}
