#include "target/moment.h"

#include "target/process/bulk_data.h"
#include "target/process/copy.h"
#include "target/process/pause.h"

enum {
    /* Starting over costs a second pause and a few milliseconds, even for a small process. */
    SHORTEST_LIMIT_MICROSECONDS = 5000,
    SMALLEST_READS_FOR_COPY = 4 << 20,
    COPY_TO_READS = 8, /* a copy is preferred if it is at most this many times as large */
};

static bool pause_briefly(struct target *target)
{
    uint64_t limit = copy_estimate_microseconds(copy_estimate_size(target));
    return pause_begin(target,
                       (struct pause_options){0, max_u64(limit, SHORTEST_LIMIT_MICROSECONDS)});
}

bool target_begin_moment(struct target *target, struct moment_needs needs)
{
    if (target->description.kind != TARGET_PROCESS || target->is_in_moment)
        return true;
    target->needs_copy |= needs.copy;
    target->needs_whole_buffers |= needs.whole_buffers;
    target->is_committed = false;
    target->is_in_moment = target->needs_copy ? capture_make(target, !target->needs_whole_buffers)
                                              : pause_briefly(target);
    return target->is_in_moment;
}

void target_end_moment(struct target *target)
{
    if (!pause_end(target))
        target->has_lost_moment = true;
    target->is_in_moment = false;
}

void target_give_up_pause(struct target *target)
{
    if (!target_is_paused(target) || target->has_given_up_pause)
        return;
    target_end_moment(target);
    target->has_lost_moment = target->has_given_up_pause = true;
}

bool target_left_out(const struct target *target, address_t address)
{
    const struct address_range *range =
        target->bulk_data ? vector_last_at_most(&target->bulk_data->ranges, start, address) : NULL;
    return range && address < range->end;
}

bool target_lost_moment(const struct target *target)
{
    return target->has_lost_moment;
}

bool target_commit_to_moment(struct target *target)
{
    if (target->has_lost_moment || target_is_paused(target))
        return target_lose_moment(target, &target->needs_copy);
    target->is_committed = true;
    return true;
}

void target_reset_moment(struct target *target, bool is_new_question)
{
    target->has_lost_moment = false;
    if (is_new_question) {
        target->needs_copy = target->needs_whole_buffers = target->has_given_up_pause = false;
        target->failed_pauses = 0;
    }
}

void target_spare_sleepers(struct target *target, bool spares)
{
    target->spares_sleepers = spares;
}

uint64_t target_take_longest_pause(struct target *target)
{
    uint64_t pause = target->longest_pause;
    target->longest_pause = 0;
    return pause;
}

pid_t target_take_disturbed_thread(struct target *target)
{
    pid_t thread = target->disturbed_thread;
    target->disturbed_thread = 0;
    return thread;
}

bool target_capture(struct target *target)
{
    if (!target->fetch || target->is_captured)
        return true;
    /* The file of a copy is prepared before the pause, and this pause has begun. */
    if (target_is_paused(target) || target->has_lost_moment)
        return target_lose_moment(target, &target->needs_copy);
    return target->description.kind == TARGET_PROCESS
               ? target_begin_moment(target,
                                     (struct moment_needs){.copy = true, .whole_buffers = true})
               : capture_make(target, false);
}

bool target_expect_reads(struct target *target, uint64_t size)
{
    return !target_is_paused(target) || size < SMALLEST_READS_FOR_COPY ||
           size < copy_estimate_size(target) / COPY_TO_READS ||
           target_lose_moment(target, &target->needs_copy);
}
