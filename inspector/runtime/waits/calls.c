#include "runtime/waits/calls.h"

#include "object/proof/landmark.h"
#include "target/process/descriptors.h"

#include <poll.h>

enum {
    MOST_POLLED = 1024, /* the descriptors of one call that are looked at */
    MOST_NAMED_DESCRIPTORS = 4,
    WORD_BITS = 64,
};

struct awaited_descriptor {
    int number;
    enum call_kind direction;
};

typedef VECTOR(struct awaited_descriptor) descriptor_list;

static bool list_polled(struct python *python, const uint64_t *arguments, descriptor_list *list)
{
    for (uint64_t i = 0; i < min_u64(arguments[1], MOST_POLLED); i++) {
        struct pollfd entry;
        if (!target_read(python->target, arguments[0] + i * sizeof entry, &entry, sizeof entry))
            break;
        enum call_kind direction = entry.events & POLLOUT ? CALL_WRITE : CALL_READ;
        if (entry.fd >= 0 && !vector_push(list, (struct awaited_descriptor){entry.fd, direction}))
            return false;
    }
    return true;
}

static bool is_in_set(struct python *python, address_t set, unsigned number)
{
    return set &&
           peek_word(python, set + (uint64_t)(number / WORD_BITS) * WORD) >> number % WORD_BITS & 1;
}

static bool list_selected(struct python *python, const uint64_t *arguments, descriptor_list *list)
{
    for (unsigned number = 0; number < min_u64((uint32_t)arguments[0], MOST_POLLED); number++) {
        bool is_written = is_in_set(python, arguments[2], number);
        struct awaited_descriptor entry = {(int)number, is_written ? CALL_WRITE : CALL_READ};
        if ((is_written || is_in_set(python, arguments[1], number)) && !vector_push(list, entry))
            return false;
    }
    return true;
}

static bool list_descriptors(struct python *python, const struct blocked_call *call,
                             descriptor_list *list)
{
    switch (call->kind) {
    case CALL_POLL:
        return list_polled(python, call->arguments, list);
    case CALL_SELECT:
        return list_selected(python, call->arguments, list);
    case CALL_READ:
    case CALL_WRITE:
    case CALL_DESCRIPTOR:
    case CALL_FILE_LOCK:
        return vector_push(list, (struct awaited_descriptor){(int)call->arguments[0], call->kind});
    default:
        return true;
    }
}

/* Of several descriptors, the first is the one whose other end is looked for. */
static bool add_descriptors(struct stack_snapshot *snapshot, const descriptor_list *list,
                            struct thread_call *kept, struct text *detail)
{
    SCOPED_TEXT(link);
    for (size_t i = 0; i < min_u64(list->count, MOST_NAMED_DESCRIPTORS); i++) {
        const struct awaited_descriptor *each = &list->items[i];
        text_truncate(&link, 0);
        text_printf(detail, "%s fd %d", i ? "," : " on", each->number);
        if (!snapshot->options.reads_proc ||
            !descriptor_read_link(snapshot->reader.python->target, each->number, &link))
            continue;
        text_printf(detail, " (%s)", text_string(&link));
        if (i)
            continue;
        kept->kind = each->direction;
        kept->descriptor = each->number;
        if (!(kept->link = text_keep(&link, &snapshot->reader.arena)))
            return false;
    }
    if (list->count > MOST_NAMED_DESCRIPTORS)
        text_printf(detail, " and %zu more", list->count - MOST_NAMED_DESCRIPTORS);
    return true;
}

static bool describe_children(struct stack_snapshot *snapshot, pid_t child, struct wait *wait)
{
    struct who *who = arena_alloc(&snapshot->reader.arena, 1, sizeof *who);
    if (!who)
        return false;
    *who = (struct who){WHO_PROCESS, .id = (uint64_t)child};
    wait->kind = WAIT_CHILD;
    wait->detail = child ? NULL : "any child";
    wait->holders = who;
    wait->holder_count = child != 0;
    return true;
}

bool call_wait_find(struct stack_snapshot *snapshot, const struct blocked_call *call,
                    struct stack_owner *owner)
{
    struct python *python = snapshot->reader.python;
    struct wait *wait = &owner->wait;
    CLEANUP(vector_free) descriptor_list descriptors = {0};
    SCOPED_TEXT(detail);
    SCOPED_TEXT(path);
    struct thread_call *kept = arena_alloc(&snapshot->reader.arena, 1, sizeof *kept);
    if (!kept)
        return false;
    *kept = (struct thread_call){call->kind, call->name, .child = call->child};
    owner->thread.call = kept;
    wait->has_timeout = call->has_timeout || call->kind == CALL_SLEEP;
    wait->kind = call->kind == CALL_SLEEP ? WAIT_SLEEP : WAIT_SYSTEM_CALL;
    if (call->kind == CALL_SLEEP)
        return true;
    if (call->kind == CALL_CHILD)
        return describe_children(snapshot, call->child, wait);

    text_printf(&detail, call->name ? "%s()" : "a system call", call->name);
    if (call->kind == CALL_FUTEX)
        text_printf(&detail, " at " ADDRESS, call->arguments[0]);
    if (call->path && read_c_string(python, call->path, &path))
        text_printf(&detail, " on %s", text_string(&path));
    return list_descriptors(python, call, &descriptors) &&
           add_descriptors(snapshot, &descriptors, kept, &detail) &&
           (wait->detail = text_keep(&detail, &snapshot->reader.arena));
}

/* Puts the socket's addresses in the place of its link. */
static bool name_socket(struct descriptor_tables *tables, const struct thread_call *call,
                        struct wait *wait)
{
    const char *description = NULL;
    if (!descriptor_describe(tables, call->descriptor, call->link, &description))
        return false;
    const char *place = strstr(wait->detail, call->link);
    return description == call->link || !place ||
           (wait->detail = arena_printf(tables->arena, "%.*s%s%s", (int)(place - wait->detail),
                                        wait->detail, description, place + strlen(call->link)));
}

static bool find_processes(struct descriptor_tables *tables, const struct thread_call *call,
                           process_list *found)
{
    if (call->kind == CALL_CHILD)
        return descriptor_find_children(tables, call->child, found);
    if (call->link && call->kind == CALL_FILE_LOCK)
        return descriptor_find_lock_holders(tables, call->descriptor, found);
    return !call->link || (call->kind != CALL_READ && call->kind != CALL_WRITE) ||
           descriptor_find_pipe_users(tables, call->link, call->kind == CALL_READ, found);
}

static bool complete_wait(struct descriptor_tables *tables, const struct thread_call *call,
                          struct wait *wait)
{
    CLEANUP(vector_free) process_list processes = {0};
    if ((call->link && !name_socket(tables, call, wait)) ||
        !find_processes(tables, call, &processes))
        return false;
    if (!processes.count)
        return true;
    struct who *holders = arena_alloc(tables->arena, processes.count, sizeof *holders);
    if (!holders)
        return false;
    for (size_t i = 0; i < processes.count; i++)
        holders[i] = (struct who){WHO_PROCESS, (uint64_t)processes.items[i].pid,
                                  .name = processes.items[i].name};
    if (call->kind == CALL_CHILD)
        wait->detail = processes.count > 1 ? "one of" : NULL;
    wait->holders = holders;
    wait->holder_count = processes.count;
    return true;
}

bool call_waits_complete(struct stack_snapshot *snapshot)
{
    CLEANUP(descriptor_tables_free)
    struct descriptor_tables tables = {snapshot->reader.python->target,
                                       .arena = &snapshot->reader.arena};
    vector_for_each (first, &snapshot->owners) {
        bool is_wanted =
            snapshot->options.reads_proc && first->is_shown && first->kind == STACK_OF_THREAD;
        for (struct stack_owner *owner = first; is_wanted && owner; owner = owner->group.next) {
            bool is_in_call =
                owner->wait.kind == WAIT_SYSTEM_CALL || owner->wait.kind == WAIT_CHILD;
            if (is_in_call && !complete_wait(&tables, owner->thread.call, &owner->wait))
                return false;
        }
    }
    return true;
}
