/*
 * Cython's structs differ among gevent's releases and describe no fields. So no offset is assumed:
 * every word of an object is tried, and is used only if it leads to a waiting greenlet.
 */
#include "runtime/libraries/gevent.h"

#include "object/instance.h"
#include "object/integer.h"
#include "object/string.h"

enum {
    MOST_FIELDS = 64,
    FIRST_PAGE = 4096,
};

#define SOCKET_RULE(module, function)                         \
    {                                                         \
        module, function, "socket", WAIT_IO, .object = "self" \
    }

const struct wait_rule gevent_wait_rules[] = {
    {"gevent.hub", "sleep", .kind = WAIT_SLEEP},
    {"gevent.lock", "acquire", "RLock", WAIT_LOCK, "self", "_owner",
     .ending = ENDED_BY_ALL_HOLDERS},
    {"gevent.pool", "add", "Pool", WAIT_POOL, "self", "greenlets", ENDED_BY_ANY_HOLDER,
     .units = "size"},
    {"gevent.pool", "wait_available", "Pool", WAIT_POOL, "self", "greenlets", ENDED_BY_ANY_HOLDER,
     .units = "size"},
    {"gevent.pool", "join", "Group", WAIT_TASK, "self", "greenlets",
     .ending = ENDED_BY_ALL_HOLDERS},
    SOCKET_RULE("gevent._socketcommon", ANY_FUNCTION),
    SOCKET_RULE("gevent._socket3", ANY_FUNCTION),
    SOCKET_RULE("gevent._socket2", ANY_FUNCTION),
    SOCKET_RULE("gevent.ssl", ANY_FUNCTION),
    {0},
};

/* gevent/_gevent_c_semaphore.pxd: a C int is the one field that BoundedSemaphore adds. */
static bool count_bounded_units(struct python *python, address_t address, int64_t *units)
{
    struct object object;
    address_t slot = 0;
    if (!stdlib_attribute(python, address, "_initial_value", &slot) ||
        !object_open(python, address, &object))
        return false;
    if (slot)
        return integer_read(python, slot, units);
    const struct type *type = object.type;
    while (type->base && strcmp(type_short_name(type->base), "Semaphore") != 0)
        type = type->base;
    struct field field = {.size = sizeof(int32_t), .is_signed = true};
    return !type->base || type->basicsize != type->base->basicsize + WORD ||
           read_field(python, address + type->base->basicsize, field, (uint64_t *)units);
}

/* By the class of the object that will wake the greenlet. */
static const struct wait_rule waker_rules[] = {
    {.class = "LockType", WAIT_LOCK, .ending = ENDED_BY_ALL_HOLDERS},
    {.class = "BoundedSemaphore",
     WAIT_SEMAPHORE,
     .ending = ENDED_BY_ANY_HOLDER,
     .count_units = count_bounded_units},
    {.class = "Semaphore", WAIT_SEMAPHORE},
    {.class = "Event", WAIT_EVENT},
    {.class = "AsyncResult", WAIT_FUTURE},
    {.class = "Greenlet", WAIT_TASK, .holders = HOLDERS_ARE_ITSELF, ENDED_BY_ALL_HOLDERS},
    {.class = "SimpleQueue", WAIT_QUEUE_GET},
    {.class = "Queue", WAIT_QUEUE_GET},
    {.class = "Channel", WAIT_QUEUE_GET},
    {.class = "timer", WAIT_SLEEP},
    {.class = "io", WAIT_IO},
    {.class = "child", WAIT_CHILD},
};
static const struct wait_rule put_rule = {.kind = WAIT_QUEUE_PUT};
static const struct wait_rule join_queue_rule = {.kind = WAIT_QUEUE_JOIN};

/* gevent.wait() may need only one of its objects, so it is stuck only if all of them are. */
static const struct wait_rule join_all_rule = {.kind = WAIT_TASK, .ending = ENDED_BY_ANY_HOLDER};

static bool is_gevents(struct python *python, const struct type *type, const char *name)
{
    return strcmp(type_short_name(type), name) == 0 &&
           strncmp(type_name(python, type), "gevent.", strlen("gevent.")) == 0;
}

static bool extends(struct python *python, const struct type *type, const char *name)
{
    while (type && !is_gevents(python, type, name))
        type = type->base;
    return type;
}

static const struct wait_rule *rule_of(struct python *python, const struct type *type)
{
    for (size_t i = 0; i < COUNT_OF(waker_rules); i++) {
        if (extends(python, type, waker_rules[i].class))
            return &waker_rules[i];
    }
    return NULL;
}

bool gevent_can_wake(struct python *python, const struct type *type)
{
    return rule_of(python, type);
}

struct fields {
    struct object items[MOST_FIELDS];
    size_t count;
};

static bool add_field(struct python *python, address_t word, struct fields *fields)
{
    if (word < FIRST_PAGE || word % WORD || word == python->none || fields->count == MOST_FIELDS)
        return true;
    bool is_object = object_open(python, word, &fields->items[fields->count]);
    fields->count += is_object;
    return is_object || error_is_damage();
}

/* Lists the objects in the struct, and in the __dict__ of a class that is not compiled. */
static bool list_fields(struct python *python, struct object object, struct fields *fields)
{
    struct dict_place place;
    struct dict_cursor cursor;
    struct dict_entry entry;
    fields->count = 0;
    for (uint64_t at = python->layout->object.shape.size; at + WORD <= object.type->basicsize;
         at += WORD) {
        address_t word = 0;
        if (!read_word(python, object.address + at, &word) || !add_field(python, word, fields))
            return false;
    }
    if (!instance_dict_place(python, object, &place) ||
        !instance_open_entries(python, object, &place, &cursor))
        return false;
    while (dict_next(&cursor, &entry)) {
        if (!add_field(python, entry.value, fields))
            return false;
    }
    return !cursor.failed;
}

/* Replaces a bound method of this name by its `self`. Cython's functions start as built-in ones. */
static bool unbind(struct python *python, const char *method, struct object *object)
{
    const struct layout *layout = python->layout;
    SCOPED_TEXT(name);
    struct object function = *object;
    address_t at = 0;
    bool is_method = object->type->kind_id == KIND_METHOD;
    if (!is_method && object->type->kind_id != KIND_C_FUNCTION)
        return true;
    if (is_method &&
        !object_open_field(python, object->address, layout->method.function, &function))
        return false;
    bool is_named =
        function.type->kind_id == KIND_FUNCTION
            ? read_field(python, function.address, layout->function.code, &at) &&
                  string_append_field(python, at, layout->code.name, &name)
            : read_field(python, function.address, layout->c_function.definition, &at) &&
                  read_field(python, at, layout->method_def.name, &at) &&
                  read_c_string(python, at, &name);
    if (!is_named)
        return error_is_damage();
    return !text_equals(&name, method) ||
           object_open_field(python, object->address,
                             is_method ? layout->method.self : layout->c_function.self, object);
}

/* A way to wake a greenlet: its own switch(), a Waiter, or the switch() of a Waiter. */
struct waker {
    address_t greenlet; /* 0 if the object is no such thing, or if nobody waits in it */
    const struct type *waiter;
};

static bool read_waker(struct python *python, struct object object, struct waker *waker)
{
    struct fields fields;
    address_t given = object.address;
    *waker = (struct waker){0};
    if (!unbind(python, "switch", &object))
        return false;
    if (object.type->kind_id == KIND_GREENLET && object.address != given)
        waker->greenlet = object.address;
    if (!extends(python, object.type, "Waiter"))
        return true;
    if (!list_fields(python, object, &fields))
        return false;
    waker->waiter = object.type;
    for (size_t i = 0; i < fields.count && !waker->greenlet; i++) {
        const struct type *type = fields.items[i].type;
        if (type->kind_id == KIND_GREENLET && !extends(python, type, "Hub"))
            waker->greenlet = fields.items[i].address;
    }
    return true;
}

static struct gevent_wait *wait_of(struct gevent_waits *waits, address_t greenlet)
{
    struct gevent_wait *wait = address_map_get(&waits->by_greenlet, greenlet);
    return wait || ((wait = arena_alloc(&waits->arena, 1, sizeof *wait)) &&
                    address_map_put(&waits->by_greenlet, greenlet, wait))
               ? wait
               : NULL;
}

static bool note_wait(struct gevent_waits *waits, address_t greenlet, const struct wait_rule *rule,
                      address_t object)
{
    struct gevent_wait *wait = wait_of(waits, greenlet);
    if (!wait)
        return false;
    /* A timer beside any other waker is that wait's timeout. */
    if (wait->rule && (rule->kind == WAIT_SLEEP || wait->rule->kind == WAIT_SLEEP))
        wait->has_timeout = true;
    if (wait->rule && rule->kind == WAIT_SLEEP)
        return true;
    wait->rule = rule;
    wait->object = rule == &join_all_rule ? 0 : object;
    return rule != &join_all_rule || vector_push(&wait->joined, object);
}

/* A Timeout's timer has the greenlet as its first argument, or in old releases calls its throw().
 */
static bool find_interrupted(struct python *python, struct object field, address_t *greenlet)
{
    CLEANUP(vector_free) address_list arguments = {0};
    struct object found = field;
    bool is_read = field.type->kind_id == KIND_TUPLE
                       ? stdlib_items(python, field.address, &arguments) &&
                             (!arguments.count || object_open(python, arguments.items[0], &found))
                       : unbind(python, "throw", &found);
    *greenlet = is_read && found.type->kind_id == KIND_GREENLET ? found.address : 0;
    return is_read;
}

static bool add_watcher_field(struct python *python, struct gevent_waits *waits,
                              const struct wait_rule *rule, struct object field)
{
    struct waker waker;
    address_t interrupted = 0;
    if (!read_waker(python, field, &waker) ||
        (waker.greenlet && !note_wait(waits, waker.greenlet, rule, 0)) ||
        (rule->kind == WAIT_SLEEP && !find_interrupted(python, field, &interrupted)))
        return false;
    struct gevent_wait *wait = interrupted ? wait_of(waits, interrupted) : NULL;
    if (wait)
        wait->has_timeout = true;
    return wait || !interrupted;
}

/* A Channel keeps those who put as pairs of the item and the Waiter. */
static bool open_entry(struct python *python, address_t address, struct object *entry,
                       bool *is_pair)
{
    uint64_t size = 0;
    if (!object_open(python, address, entry) ||
        (entry->type->kind_id == KIND_TUPLE && !entry->type->kind->length(python, *entry, &size)))
        return false;
    *is_pair = size == 2;
    return !*is_pair ||
           (read_word(python, address + python->layout->tuple.items.offset + WORD, &address) &&
            object_open(python, address, entry));
}

/* The field may be a list of links, or a queue's getters, putters or items. */
static bool add_waiters(struct python *python, struct gevent_waits *waits, address_t owner,
                        const struct wait_rule *rule, struct object field)
{
    CLEANUP(vector_free) address_list entries = {0};
    enum kind_id kind = field.type->kind_id;
    bool is_queue = rule->kind == WAIT_QUEUE_GET;
    if (is_queue && extends(python, field.type, "Event")) {
        address_t *queue = arena_copy(&waits->arena, &owner, sizeof owner);
        return queue && address_map_put(&waits->queues_by_event, field.address, queue);
    }
    if ((kind == KIND_LIST || kind == KIND_DEQUE || kind == KIND_SET) &&
        !stdlib_items(python, field.address, &entries))
        return false;
    vector_for_each (address, &entries) {
        struct object entry;
        struct waker waker;
        bool is_pair = false;
        if (!open_entry(python, *address, &entry, &is_pair) || !read_waker(python, entry, &waker))
            return false;
        if (is_queue && !waker.waiter)
            break;
        const struct wait_rule *own = rule;
        if (is_queue && (is_pair || extends(python, waker.waiter, "ItemWaiter")))
            own = &put_rule;
        else if (extends(python, waker.waiter, "MultipleWaiter"))
            own = &join_all_rule;
        if (waker.greenlet && !note_wait(waits, waker.greenlet, own, owner))
            return false;
    }
    return true;
}

bool gevent_waits_add(struct python *python, struct gevent_waits *waits, address_t address)
{
    struct object object;
    struct fields fields;
    if (!object_open(python, address, &object) || !list_fields(python, object, &fields))
        return false;
    const struct wait_rule *rule = rule_of(python, object.type);
    bool is_watcher = rule->kind == WAIT_SLEEP || rule->kind == WAIT_IO || rule->kind == WAIT_CHILD;
    for (size_t i = 0; i < fields.count; i++) {
        if (!(is_watcher ? add_watcher_field(python, waits, rule, fields.items[i])
                         : add_waiters(python, waits, address, rule, fields.items[i])))
            return false;
    }
    return true;
}

struct gevent_wait gevent_waits_get(const struct gevent_waits *waits, address_t greenlet)
{
    const struct gevent_wait *known = address_map_get(&waits->by_greenlet, greenlet);
    struct gevent_wait wait = known ? *known : (struct gevent_wait){0};
    const address_t *queue = address_map_get(&waits->queues_by_event, wait.object);
    if (queue) {
        wait.rule = &join_queue_rule;
        wait.object = *queue;
    }
    return wait;
}

void gevent_waits_free(struct gevent_waits *waits)
{
    for (size_t i = 0; i < waits->by_greenlet.capacity; i++) {
        struct gevent_wait *wait = waits->by_greenlet.entries[i].value;
        if (wait)
            vector_free(&wait->joined);
    }
    address_map_free(&waits->by_greenlet);
    address_map_free(&waits->queues_by_event);
    arena_free(&waits->arena);
}
