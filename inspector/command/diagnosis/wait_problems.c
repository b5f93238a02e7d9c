#include "command/diagnosis/wait_problems.h"

#include "report/units.h"

#include <string.h>

enum {
    MOST_MEMBERS_SHOWN = 6,
    MOST_HOLDERS_SHOWN = 3,
    SMALLEST_CROWD = 3,
};

static const char *noun_of(const struct stack_owner *owner)
{
    return owner->kind == STACK_OF_THREAD ? "thread" : "task";
}

static void append_awaited(struct text *out, const struct wait *wait)
{
    const struct wait_words *words = wait_words_of(wait->kind);
    bool names_holders_instead = !*words->held && wait->holder_count;
    text_printf(out, "%s%s%s", wait->kind == WAIT_SYSTEM_CALL ? "in a system call" : "for",
                *words->awaited ? " " : "", words->awaited);
    if (wait->object && !names_holders_instead && wait->expression)
        text_printf(out, " %s", wait->expression);
    else if (wait->object && !names_holders_instead)
        text_printf(out, " the %s at " ADDRESS, wait->type ? wait->type : "object", wait->object);
    else if (wait->kind == WAIT_CHILD && !wait->holder_count)
        text_append(out, " any child");
    for (size_t i = 0; i < min_u64(wait->holder_count, MOST_HOLDERS_SHOWN); i++) {
        text_printf(out, i || names_holders_instead ? "%s " : ", %s ", i ? "," : words->held);
        problem_append_who(out, wait->holders[i]);
        if (wait->holders[i].fate != WHO_EXISTS)
            text_append(out, wait->holders[i].fate == WHO_HAS_ENDED
                                 ? ", which no longer exists"
                                 : ", which did not survive the fork");
    }
    if (wait->holder_count > MOST_HOLDERS_SHOWN)
        text_printf(out, " and %zu more", wait->holder_count - MOST_HOLDERS_SHOWN);
}

/* A file's last folder is enough to tell it from others. */
static const char *short_path(const char *path)
{
    const char *name = strrchr(path, '/');
    const char *folder = name ? memrchr(path, '/', (size_t)(name - path)) : NULL;
    return folder ? folder + 1 : path;
}

void wait_problems_append_owner(struct text *out, struct stack_owner *owner)
{
    const struct stack_frame *frame = stack_owner_waiting_frame(owner);
    const struct thread_call *call = owner->kind == STACK_OF_THREAD ? owner->thread.call : NULL;
    problem_append_who(out, stack_owner_who(owner));
    if (frame)
        text_printf(out, "  %s", short_path(frame->code->file));
    if (frame && frame->line != NO_LINE)
        text_printf(out, ":%d", frame->line);
    if (owner->wait.kind == WAIT_SYSTEM_CALL && call && call->name) {
        text_printf(out, "  waits in %s()", call->name);
    } else if (owner->wait.kind != WAIT_NONE) {
        text_append(out, "  waits ");
        append_awaited(out, &owner->wait);
    } else if (owner->kind == STACK_OF_THREAD ? owner->thread.run_state == THREAD_IS_RUNNING
                                              : owner->is_running) {
        text_append(out, "  is running");
    }
}

static void add_owner(struct problem *problem, struct stack_owner *owner)
{
    SCOPED_TEXT(line);
    wait_problems_append_owner(&line, owner);
    problem_add_evidence(problem, "%s", text_string(&line));
}

/* A name selects an owner only if no other has it. */
static void point_to(struct problem_list *list, struct problem *problem,
                     const struct stack_snapshot *snapshot, const struct stack_owner *owner)
{
    SCOPED_TEXT(word);
    bool has_own_name = owner->name && *owner->name;
    vector_for_each (other, &snapshot->owners)
        has_own_name = has_own_name &&
                       (other == owner || !other->name || strcmp(other->name, owner->name) != 0);
    if (has_own_name)
        text_append(&word, owner->name);
    else if (owner->kind == STACK_OF_THREAD)
        thread_format(&word, owner->thread.state);
    else
        text_printf(&word, ADDRESS, owner->address);
    if (owner->kind == STACK_OF_THREAD)
        PROBLEM_NEXT(list, problem, "stack", "--locals", "--thread", text_string(&word));
    else
        PROBLEM_NEXT(list, problem, "tasks", "--locals", "--task", text_string(&word));
}

static int compare_texts(const void *first, const void *second)
{
    return strcmp(text_string(first), text_string(second));
}

/* The functions are sorted, because any member of a cycle may come first. */
static bool sign(struct problem *problem, struct stack_owner *const *owners, size_t count)
{
    CLEANUP(vector_free) VECTOR(struct text) places = {0};
    if (!vector_reserve(&places, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct stack_frame *frame = stack_owner_waiting_frame(owners[i]);
        if (!frame)
            continue;
        places.items[places.count] = (struct text){0};
        problem_append_function(&places.items[places.count++], frame);
    }
    vector_sort(&places, compare_texts);
    for (size_t i = 0; i < places.count; i++) {
        if (!i || compare_texts(&places.items[i - 1], &places.items[i]))
            text_printf(&problem->signature, "%s%s", i ? ", " : " in ",
                        text_string(&places.items[i]));
    }
    vector_for_each (place, &places)
        text_free(place);
    return true;
}

static bool add_deadlock(struct problem_list *list, const struct stack_snapshot *snapshot,
                         const struct deadlock *deadlock)
{
    size_t count = deadlock->member_count;
    const char *noun = noun_of(deadlock->members[0]);
    struct figure size = units_count((int64_t)count);
    struct problem *problem = problem_add(list, PROBLEM_DEADLOCK, "Deadlock");
    if (!problem)
        return false;
    if (deadlock->kind == DEADLOCK_HOLDER_GONE)
        text_printf(&problem->summary, ": %s %s%s for a holder that is gone", size.text, noun,
                    count == 1 ? " waits" : "s wait");
    else if (count == 1)
        text_printf(&problem->summary, ": a %s waits for itself", noun);
    else
        text_printf(&problem->summary, " between %s %ss", size.text, noun);
    for (size_t i = 0; i < min_u64(count, MOST_MEMBERS_SHOWN); i++)
        add_owner(problem, deadlock->members[i]);
    if (count > MOST_MEMBERS_SHOWN)
        problem_add_evidence(problem, "and %s more",
                             units_count((int64_t)count - MOST_MEMBERS_SHOWN).text);
    if (deadlock->stuck_count)
        problem_add_evidence(
            problem, "%s more %s%s for %s.", units_count((int64_t)deadlock->stuck_count).text, noun,
            deadlock->stuck_count == 1 ? " waits" : "s wait", count == 1 ? "it" : "them");
    problem->deadlock = deadlock;
    point_to(list, problem, snapshot, deadlock->members[0]);
    return sign(problem, deadlock->members, count);
}

bool wait_problems_add_deadlocks(struct problem_list *list, const struct stack_snapshot *snapshot)
{
    vector_for_each (deadlock, &snapshot->deadlocks) {
        if (!add_deadlock(list, snapshot, *deadlock))
            return false;
    }
    return true;
}

/* Busy threads always queue for the GIL, so that counts only while its holder sleeps. */
static bool is_contending(const struct stack_owner *owner)
{
    const struct wait *wait = &owner->wait;
    const struct stack_owner *holder = wait->holder_count ? wait->holders->owner : NULL;
    if (!holder || owner->deadlock || owner->stuck_behind)
        return false;
    if (wait->kind == WAIT_GIL)
        return holder->thread.run_state == THREAD_IS_WAITING;
    return wait->kind == WAIT_LOCK || wait->kind == WAIT_IMPORT || wait->kind == WAIT_CONNECTION ||
           wait->kind == WAIT_FILE_BUFFER;
}

struct crowd {
    struct stack_owner *first;
    size_t size;
};

static bool find_largest_crowd(const struct stack_snapshot *snapshot, struct crowd *largest)
{
    CLEANUP(address_map_free) struct address_map crowds = {0};
    CLEANUP(arena_free) struct arena arena = {0};
    vector_for_each (owner, &snapshot->owners) {
        if (!is_contending(owner))
            continue;
        struct crowd *crowd = address_map_get(&crowds, owner->wait.object);
        if (!crowd && !((crowd = arena_copy(&arena, &(struct crowd){owner, 0}, sizeof *crowd)) &&
                        address_map_put(&crowds, owner->wait.object, crowd)))
            return false;
        if (++crowd->size > largest->size)
            *largest = *crowd;
    }
    return true;
}

bool wait_problems_add_contention(struct problem_list *list, const struct stack_snapshot *snapshot)
{
    struct crowd crowd = {0};
    if (!find_largest_crowd(snapshot, &crowd))
        return false;
    if (!crowd.first || (crowd.size < SMALLEST_CROWD && crowd.first->wait.kind != WAIT_GIL))
        return true;
    const struct wait *wait = &crowd.first->wait;
    struct problem *problem =
        problem_add(list, PROBLEM_CONTENTION, "%s %s%s ", units_count((int64_t)crowd.size).text,
                    noun_of(crowd.first), crowd.size == 1 ? " waits" : "s wait");
    if (!problem)
        return false;
    append_awaited(&problem->summary, wait);
    for (size_t i = 0; i < min_u64(wait->holder_count, MOST_HOLDERS_SHOWN); i++) {
        if (wait->holders[i].owner)
            add_owner(problem, wait->holders[i].owner);
    }
    problem->owner = wait->holders->owner;
    if (problem->owner)
        point_to(list, problem, snapshot, problem->owner);
    return sign(problem, &wait->holders->owner, problem->owner != NULL);
}
