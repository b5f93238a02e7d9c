#include "target/tree/waits.h"

#include "target/internal.h"
#include "target/process/descriptors.h"
#include "target/regions.h"
#include "target/system_calls.h"

#include <dirent.h>
#include <linux/futex.h>
#include <poll.h>
#include <string.h>

enum {
    MOST_POLLED = 1024
};

#define SEMAPHORE_FOLDER "/dev/shm"
#define SEMAPHORE_PREFIX SEMAPHORE_FOLDER "/sem."

/* The reading of one member's threads. */
struct reader {
    struct process_waits *waits;
    struct target *target;
    struct process_state *state;
    struct process_wait wait; /* of the current thread, without its kind and object */
};

static bool add_wait(struct reader *reader, enum process_wait_kind kind, uint64_t object)
{
    reader->wait.kind = kind;
    reader->wait.object = object;
    return vector_push(&reader->waits->all, reader->wait);
}

/* Anything but an unnamed pipe can be reached by processes that do not have it open yet. */
static bool add_descriptor(struct reader *reader, int descriptor, bool is_written)
{
    SCOPED_TEXT(link);
    descriptor_read_link(reader->target, descriptor, &link);
    uint64_t inode = pipe_inode(text_string(&link));
    reader->state->is_blocked &= inode != 0;
    return !inode ||
           add_wait(reader, is_written ? PROCESS_WAITS_TO_WRITE : PROCESS_WAITS_TO_READ, inode);
}

static bool add_polled(struct reader *reader, address_t array, uint64_t count)
{
    struct pollfd entries[MOST_POLLED];
    if (!count || count > MOST_POLLED ||
        !target_read(reader->target, array, entries, count * sizeof *entries)) {
        reader->state->is_blocked = false;
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        if (entries[i].fd >= 0 &&
            !add_descriptor(reader, entries[i].fd, entries[i].events & POLLOUT))
            return false;
    }
    return true;
}

/* Whether others can still open it. multiprocessing draws a name that only its own processes know.
 */
static bool semaphore_is_public(pid_t thread, uint64_t inode)
{
    DIR *folder = opendir(proc_path(thread, "root" SEMAPHORE_FOLDER).text);
    bool is_public = !folder;
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));)
        is_public |=
            entry->d_ino == inode && strncmp(entry->d_name, "sem.mp-", strlen("sem.mp-")) != 0;
    if (folder)
        closedir(folder);
    return is_public;
}

/* Only another thread of the process can end a wait on a word in its private memory. */
static bool add_futex(struct reader *reader, const uint64_t *arguments)
{
    const struct region *region = target_region_at(reader->target, arguments[0]);
    if (arguments[1] & FUTEX_PRIVATE_FLAG || (region && !region->shared))
        return true;
    bool is_semaphore = region && region->path &&
                        strncmp(region->path, SEMAPHORE_PREFIX, strlen(SEMAPHORE_PREFIX)) == 0;
    reader->state->is_blocked = reader->state->is_blocked && is_semaphore &&
                                !semaphore_is_public(reader->target->live_thread, region->inode);
    return !is_semaphore || add_wait(reader, PROCESS_WAITS_FOR_SEMAPHORE, region->inode);
}

static bool read_thread(void *context, pid_t id)
{
    struct reader *reader = context;
    struct thread_status status = thread_status_read(id);
    struct native_thread thread = {0};
    struct blocked_call call = {0};
    if (status.activity == THREAD_ASLEEP) {
        thread_set_sleeping(&thread, reader->target->machine, &status);
        call = target_thread_call(reader->target, &thread);
    }
    reader->wait.thread = status.inner_id;
    reader->wait.is_main_thread = id == reader->wait.process->pid;
    reader->wait.has_timeout = call.has_timeout;
    reader->state->is_blocked &= !call.has_timeout;
    if (!vector_push(&reader->state->threads, (struct sleeping_thread){id, status.switches}))
        return false;
    switch (call.kind) {
    case CALL_CHILD:
        return add_wait(reader, PROCESS_WAITS_FOR_CHILD, (uint64_t)call.child);
    case CALL_READ:
    case CALL_WRITE:
        return add_descriptor(reader, (int)call.arguments[0], call.kind == CALL_WRITE);
    case CALL_POLL:
        return add_polled(reader, call.arguments[0], (uint32_t)call.arguments[1]);
    case CALL_FUTEX:
        return add_futex(reader, call.arguments);
    default:
        reader->state->is_blocked = false;
        return true;
    }
}

/* A process that cannot be read has no waits, and so counts as one that may do anything. */
static bool read_member(struct process_waits *waits, const struct tree_process *process)
{
    SCOPED_TEXT(status);
    struct process_state *state = &waits->states[process_waits_index(waits, process)];
    struct reader reader = {waits, target_open_process(process->pid, &(struct target_options){0}),
                            state, .wait.process = process};
    state->is_blocked = reader.target && process_read_file(process->pid, "status", &status);
    state->caught_signals = status_number(&status, "SigCgt", 16);
    if (reader.target && !process_each_thread(process->pid, read_thread, &reader))
        state->is_blocked = false;
    target_destroy(reader.target);
    return error_check_memory();
}

static bool add_holder(struct process_waits *waits, struct tree_process *holder,
                       enum process_wait_kind kind, uint64_t object)
{
    vector_for_each (wait, &waits->all) {
        tree_process_list *holders = &wait->holders;
        bool is_listed = holders->count && holders->items[holders->count - 1] == holder;
        if (wait->kind == kind && wait->object == object && !is_listed &&
            !vector_push(holders, holder))
            return false;
    }
    return true;
}

static bool has_wait(const struct process_waits *waits, enum process_wait_kind kind)
{
    vector_for_each (wait, &waits->all) {
        if (wait->kind == kind)
            return true;
    }
    return false;
}

static bool add_as_pipe_holder(struct process_waits *waits, struct tree_process *process)
{
    CLEANUP(vector_free) pipe_end_list ends = {0};
    if (!has_wait(waits, PROCESS_WAITS_TO_READ) && !has_wait(waits, PROCESS_WAITS_TO_WRITE))
        return true;
    waits->states[process_waits_index(waits, process)].is_opaque =
        process->is_member && access(proc_path(process->pid, "fd").text, R_OK) != 0 &&
        !tree_process_has_exited(process);
    if (!pipe_ends_add(process->pid, &ends))
        return false;
    vector_for_each (end, &ends) {
        if ((end->is_for_writing &&
             !add_holder(waits, process, PROCESS_WAITS_TO_READ, end->inode)) ||
            (end->is_for_reading &&
             !add_holder(waits, process, PROCESS_WAITS_TO_WRITE, end->inode)))
            return false;
    }
    return true;
}

/* In a line of the maps, the inode is the last number before the path. */
static bool add_as_semaphore_holder(struct process_waits *waits, struct tree_process *process)
{
    SCOPED_TEXT(maps);
    if (has_wait(waits, PROCESS_WAITS_FOR_SEMAPHORE))
        process_read_file(process->pid, "maps", &maps);
    const char *start = text_string(&maps);
    for (const char *path = start; (path = strstr(path, " " SEMAPHORE_PREFIX)); path++) {
        const char *inode = path;
        while (inode > start && inode[-1] == ' ')
            inode--;
        while (inode > start && inode[-1] != ' ')
            inode--;
        if (!add_holder(waits, process, PROCESS_WAITS_FOR_SEMAPHORE, strtoull(inode, NULL, 10)))
            return false;
    }
    return true;
}

static bool add_holders(struct process_waits *waits, bool are_members)
{
    vector_for_each (process, &waits->tree->all) {
        if (process->is_member == are_members &&
            !(add_as_pipe_holder(waits, process) && add_as_semaphore_holder(waits, process)))
            return false;
    }
    return true;
}

static bool add_children(struct process_wait *wait)
{
    SCOPED_TEXT(status);
    vector_for_each (child, &wait->process->children) {
        pid_t pid = (*child)->pid;
        bool is_awaited =
            !wait->object || (process_read_file(pid, "status", &status) &&
                              status_innermost_id(&status, "NStgid", pid) == (pid_t)wait->object);
        if (is_awaited && !vector_push(&wait->holders, *child))
            return false;
    }
    return true;
}

bool process_waits_find(struct process_waits *waits)
{
    if (!(waits->states = calloc(waits->tree->all.count, sizeof *waits->states)))
        return fail_no_memory();
    vector_for_each (member, &waits->tree->members) {
        if (!read_member(waits, *member))
            return false;
    }
    vector_for_each (wait, &waits->all) {
        if (wait->kind == PROCESS_WAITS_FOR_CHILD && !add_children(wait))
            return false;
    }
    return add_holders(waits, true);
}

bool process_waits_add_outsiders(struct process_waits *waits)
{
    return add_holders(waits, false);
}

/* A thread that runs is counted when it sleeps again, and only a thread that runs can start one. */
void process_waits_confirm(struct process_waits *waits)
{
    vector_for_each (member, &waits->tree->members) {
        struct process_state *state = &waits->states[process_waits_index(waits, *member)];
        for (size_t i = 0; state->is_blocked && i < state->threads.count; i++) {
            struct thread_status now = thread_status_read(state->threads.items[i].id);
            state->is_blocked =
                now.activity == THREAD_ASLEEP && now.switches == state->threads.items[i].switches;
        }
    }
}

void process_waits_free(struct process_waits *waits)
{
    for (size_t i = 0; waits->states && i < waits->tree->all.count; i++)
        vector_free(&waits->states[i].threads);
    vector_for_each (wait, &waits->all)
        vector_free(&wait->holders);
    vector_free(&waits->all);
    free(waits->states);
    waits->states = NULL;
}
