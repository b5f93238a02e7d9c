#include "command/threads/likeness.h"

enum {
    LONGEST_CYCLE = 64,
    TURNS_BEFORE_FOLD = 2,
    FEWEST_FOLDED = 10,
};

static bool same_place(const struct frame_picture *one, const struct frame_picture *other)
{
    return one->code == other->code && one->line == other->line;
}

/* Folds the run of this period that starts here, and gives its length; 0 if it is too short. */
static size_t fold_run(struct frame_picture *frames, size_t count, size_t period)
{
    size_t length = period;
    while (length < count && same_place(&frames[length], &frames[length - period]))
        length++;
    length -= length % period;
    size_t shown = (TURNS_BEFORE_FOLD + 1) * period;
    if (length < shown + FEWEST_FOLDED)
        return 0;
    for (size_t i = TURNS_BEFORE_FOLD * period; i < length - period; i++)
        frames[i].is_folded = true;
    return length;
}

void likeness_fold(frame_pictures *frames)
{
    for (size_t start = 0; start < frames->count;) {
        size_t left = frames->count - start;
        size_t length = 0;
        for (size_t period = 1; !length && period <= min_u64(LONGEST_CYCLE, left / 2); period++)
            length = fold_run(frames->items + start, left, period);
        start += length ? length : 1;
    }
}

static bool same_frame(const struct frame_picture *one, const struct frame_picture *other)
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

static bool same_frames(const frame_pictures *one, const frame_pictures *other)
{
    for (size_t i = 0; i < one->count && one->count == other->count; i++) {
        if (!same_frame(&one->items[i], &other->items[i]))
            return false;
    }
    return one->count == other->count;
}

static uint64_t hash_frames(const frame_pictures *frames)
{
    uint64_t hash = 0;
    vector_for_each (frame, frames) {
        hash = hash * 131 + (uintptr_t)frame->code + (uint64_t)frame->line;
        for (size_t i = 0; i < frame->local_count; i++)
            hash = hash * 131 + frame->locals[i].value->address;
    }
    return hash;
}

bool likeness_join(struct address_map *groups, struct likeness *likeness)
{
    uint64_t hash = hash_frames(likeness->frames) + likeness->trait;
    struct likeness *leader = address_map_get(groups, hash);
    likeness->last = likeness;
    if (!leader || leader->trait != likeness->trait ||
        !same_frames(leader->frames, likeness->frames))
        return address_map_put(groups, hash, likeness);
    leader->last = leader->last->next = likeness;
    leader->follower_count++;
    likeness->follows = true;
    return true;
}
