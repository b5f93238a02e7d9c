#include "runtime/stacks/groups.h"

enum {
    LONGEST_CYCLE = 64,
    REPEATS_BEFORE_FOLD = 2,
    FEWEST_FOLDED = 10,
};

static bool same_place(const struct stack_frame *one, const struct stack_frame *other)
{
    return one->code == other->code && one->line == other->line;
}

/* Folds the run of this period that starts here. Returns its length, or 0 if it is too short. */
static size_t fold_run(struct stack_frame *frames, size_t count, size_t period)
{
    size_t length = period;
    while (length < count && same_place(&frames[length], &frames[length - period]))
        length++;
    length -= length % period;
    size_t shown = (REPEATS_BEFORE_FOLD + 1) * period;
    if (length < shown + FEWEST_FOLDED)
        return 0;
    for (size_t i = REPEATS_BEFORE_FOLD * period; i < length - period; i++)
        frames[i].is_folded = true;
    return length;
}

void stack_frames_fold(stack_frames *frames)
{
    for (size_t start = 0; start < frames->count;) {
        size_t left = frames->count - start;
        size_t length = 0;
        for (size_t period = 1; !length && period <= min_u64(LONGEST_CYCLE, left / 2); period++)
            length = fold_run(frames->items + start, left, period);
        start += length ? length : 1;
    }
}

static bool same_frame(const struct stack_frame *one, const struct stack_frame *other)
{
    if (!same_place(one, other) || one->local_count != other->local_count)
        return false;
    for (size_t i = 0; i < one->local_count; i++) {
        if (one->locals[i].name != other->locals[i].name ||
            one->locals[i].value != other->locals[i].value)
            return false;
    }
    return true;
}

static bool same_frames(const stack_frames *one, const stack_frames *other)
{
    for (size_t i = 0; i < one->count && one->count == other->count; i++) {
        if (!same_frame(&one->items[i], &other->items[i]))
            return false;
    }
    return one->count == other->count;
}

static uint64_t hash_frames(const stack_frames *frames)
{
    uint64_t hash = 0;
    vector_for_each (frame, frames) {
        hash = hash * 131 + (uintptr_t)frame->code + (uint64_t)frame->line;
        for (size_t i = 0; i < frame->local_count; i++)
            hash = hash * 131 + frame->locals[i].value;
    }
    return hash;
}

/* Owners that wait for different objects are alike only if nobody else has to do with those. */
static uint64_t hash_wait(const struct stack_owner *owner)
{
    const struct wait *wait = &owner->wait;
    uint64_t hash = hash_mix(wait->kind, wait->has_timeout);
    hash = hash_mix(hash_mix(hash, (uintptr_t)owner->deadlock), (uintptr_t)owner->stuck_behind);
    if (wait->kind == WAIT_TASK && !wait->is_shared)
        return hash;
    for (size_t i = 0; i < wait->holder_count; i++)
        hash = hash_mix(hash, wait->holders[i].id);
    return hash_mix(hash, wait->holder_count || wait->is_shared ? wait->object : 0);
}

static bool join_group(struct address_map *groups, struct stack_owner *owner)
{
    owner->group.key = hash_mix(owner->group.key, hash_wait(owner));
    uint64_t hash = hash_frames(&owner->frames) + owner->group.key;
    struct stack_owner *first = address_map_get(groups, hash);
    if (!first || first->group.key != owner->group.key ||
        !same_frames(&first->frames, &owner->frames))
        return address_map_put(groups, hash, owner);
    first->group.last->group.next = owner;
    first->group.last = owner;
    first->group.size++;
    owner->group.size = 0;
    return true;
}

/* Among groups of one size, those that run or that others wait for come first. */
static int compare_groups(const void *first, const void *second)
{
    const struct stack_owner *one = *(struct stack_owner *const *)first;
    const struct stack_owner *other = *(struct stack_owner *const *)second;
    if (one->group.size != other->group.size)
        return one->group.size > other->group.size ? -1 : 1;
    if (one->is_running != other->is_running)
        return one->is_running ? -1 : 1;
    if (one->group.is_awaited != other->group.is_awaited)
        return one->group.is_awaited ? -1 : 1;
    return compare_u64((uintptr_t)one, (uintptr_t)other);
}

static void put_largest_first(struct stack_snapshot *snapshot)
{
    vector_for_each (first, &snapshot->listed) {
        const struct wait *wait = &(*first)->wait;
        for (size_t i = 0; wait->is_shared && i < wait->holder_count; i++) {
            if (wait->holders[i].owner)
                wait->holders[i].owner->group.is_awaited = true;
        }
    }
    vector_sort(&snapshot->listed, compare_groups);
}

bool stack_snapshot_choose_shown(struct stack_snapshot *snapshot)
{
    const struct stack_options *options = &snapshot->options;
    CLEANUP(address_map_free) struct address_map groups = {0};
    vector_for_each (owner, &snapshot->owners) {
        if (owner->is_left_out)
            continue;
        owner->group.size = 1;
        owner->group.last = owner;
        if ((options->groups_owners && !owner->group.is_refused && !join_group(&groups, owner)) ||
            (owner->group.size && !vector_push(&snapshot->listed, owner)))
            return false;
    }
    if (options->groups_owners && options->puts_largest_first)
        put_largest_first(snapshot);
    for (size_t i = 0; i < min_u64(snapshot->listed.count, options->limit); i++)
        snapshot->listed.items[i]->is_shown = true;
    return true;
}
