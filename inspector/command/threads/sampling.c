#include "command/threads/sampling.h"

#include "base/clock.h"
#include "report/units.h"
#include "target/moment.h"

enum {
    /* Pauses take 1% of the time, which leaves room for what a pause costs beyond its length. */
    REST_PER_PAUSE = 100,
    REST_PER_SAMPLE_TIME = 20, /* so that obhead itself takes little of a processor */
    JITTER_MICROSECONDS = 10000,
    NAP_MICROSECONDS = 50000, /* between two checks for an interruption */
    EXPIRED_PAUSES_BEFORE_COPY = 3,
    MOST_STACKS_SHOWN = 3,
    MOST_STACKS_LISTED = 10,
    MOST_FRAMES_SHOWN = 5,
};

enum outcome {
    SAMPLE_FAILED,
    SAMPLE_TAKEN,
    SAMPLE_DISTURBED, /* a thread that was left asleep has run */
    SAMPLE_EXPIRED,   /* reading took longer than a pause may */
};

/* Ends the present moment. Its stacks are kept only if it has held. */
static enum outcome take_sample(struct request *request, struct stack_options options,
                                struct stack_samples *samples)
{
    CLEANUP(stack_snapshot_free)
    struct stack_snapshot snapshot = {options, .reader = frame_reader_start(request->python)};
    bool was_read = stack_snapshot_read_threads(&snapshot);
    request_resume(request);
    if (!target_lost_moment(request->target))
        return was_read && stack_samples_add(samples, &snapshot) ? SAMPLE_TAKEN : SAMPLE_FAILED;
    request_drop_lost_moment(request);
    return was_read ? SAMPLE_DISTURBED : SAMPLE_EXPIRED;
}

static bool rest_until(struct request *request, uint64_t wake, uint64_t start, uint64_t length)
{
    for (uint64_t now = 0; (now = monotonic_microseconds()) < wake;) {
        if (!progress_report(target_progress(request->target), "sampling", now - start, length))
            return false;
        usleep((useconds_t)min_u64(wake - now, NAP_MICROSECONDS));
    }
    return true;
}

static bool take_samples(struct request *request, struct stack_options options, uint64_t length,
                         struct stack_samples *samples)
{
    uint64_t start = monotonic_microseconds();
    unsigned expired_count = 0;
    for (uint64_t began = start;;) {
        enum outcome outcome = take_sample(request, options, samples);
        uint64_t paused = target_take_longest_pause(request->target);
        /* The second try holds every thread, so that those that wake often are not missed. */
        if (outcome == SAMPLE_DISTURBED)
            outcome = request_pause_again(request) ? take_sample(request, options, samples)
                                                   : SAMPLE_FAILED;
        if (outcome == SAMPLE_FAILED)
            return false;
        paused += target_take_longest_pause(request->target);
        /* One slow sample on a busy machine is no reason to copy the process for all the others. */
        if (expired_count < EXPIRED_PAUSES_BEFORE_COPY)
            expired_count = outcome == SAMPLE_EXPIRED ? expired_count + 1 : 0;
        if (expired_count < EXPIRED_PAUSES_BEFORE_COPY)
            target_reset_moment(request->target, true);

        /* The random part keeps the samples out of step with a program that has a period. */
        uint64_t now = monotonic_microseconds();
        uint64_t rest = max_u64(paused * REST_PER_PAUSE, (now - began) * REST_PER_SAMPLE_TIME);
        uint64_t wake = now + rest + hash_mix(now, samples->count) % JITTER_MICROSECONDS;
        if (now - start >= length)
            return true;
        if (!rest_until(request, min_u64(wake, start + length), start, length))
            return false;
        began = monotonic_microseconds();
        if (!request_pause_again(request))
            return false;
    }
}

bool sampling_run(struct request *request, struct stack_options options, uint64_t microseconds,
                  struct stack_samples *samples, struct owners *owners)
{
    struct stack_options brief = {.limit = UINT64_MAX,
                                  .samples = samples,
                                  .is_next_sample = true,
                                  .only_thread = options.only_thread};
    if (!request_is_live(request))
        return fail(ERROR_USAGE,
                    "--sample needs a running process, and %s does not change; leave it out",
                    target_describe(request->target)->name);
    target_spare_sleepers(request->target, true);
    bool were_taken = take_samples(request, brief, microseconds, samples);
    target_spare_sleepers(request->target, false);
    if (!were_taken)
        return false;
    /* If the session found this last moment lost, it would repeat the sampling too. */
    options.samples = samples;
    for (;; owners_free(owners)) {
        bool was_read = request_pause_again(request) &&
                        owners_read(request, options, stack_snapshot_read_threads, owners);
        if (!target_lost_moment(request->target))
            return was_read;
        request_drop_lost_moment(request);
    }
}

static void report_share(struct report *report, const char *key, const char *text_key,
                         uint64_t part, uint64_t whole)
{
    report_real(report, key, (double)min_u64(part, whole) / (double)whole);
    report_string(report, text_key, units_share(min_u64(part, whole), whole).text);
}

static void report_stack(struct value_cache *values, const struct sampled_stack *stack,
                         uint64_t sample_count)
{
    struct report *report = values->request->report;
    stack_frames frames = stack->frames;
    if (report_is_summary(report))
        frames.count = min_u64(frames.count, MOST_FRAMES_SHOWN);
    report_integer(report, "samples", (int64_t)stack->count);
    report_share(report, "share", "_share", stack->count, sample_count);
    report_integer(report, "_cut", (int64_t)(stack->frames.count - frames.count));
    report_indent(report, 4);
    report_sentence(report, STYLE_PLAIN, "{_share@heading} of the samples:");
    frame_report_all(values, "frames", &frames);
    report_sentence(report, STYLE_FAINT, "{_cut?  …    {_cut} more frame{_cut:s}}");
}

static bool is_present_stack(const struct stack_owner *owner, const stack_frames *sampled)
{
    size_t level = 0;
    vector_for_each (frame, &owner->frames) {
        if (frame->code->is_native)
            continue;
        if (level == sampled->count || sampled->items[level].line != frame->line ||
            strcmp(sampled->items[level++].code->function, frame->code->function) != 0)
            return false;
    }
    return level == sampled->count;
}

void sampling_report(struct value_cache *values, const struct stack_snapshot *snapshot,
                     const struct stack_owner *owner)
{
    static const char *const activities[] = {[SAMPLED_ASLEEP] = "asleep",
                                             [SAMPLED_WAKING] = "waking",
                                             [SAMPLED_STARVED] = "starved",
                                             [SAMPLED_BUSY] = "busy"};
    struct report *report = values->request->report;
    const struct thread_samples *samples =
        stack_samples_of(snapshot->options.samples, owner->thread.state);
    report_record_if (report, "sampled", samples) {
        bool stayed =
            samples->stacks.count == 1 && is_present_stack(owner, &samples->stacks.items->frames);
        size_t most = !report_is_summary(report) ? MOST_STACKS_LISTED
                      : stayed                   ? 0
                                                 : MOST_STACKS_SHOWN;
        report_string(report, "activity", activities[thread_samples_activity(samples)]);
        report_integer(report, "samples", (int64_t)samples->count);
        if (samples->knows_cpu)
            report_share(report, "cpu", "_cpu", samples->cpu, samples->elapsed);
        else
            report_null(report, "cpu");
        report_share(report, "running", "_running", samples->state_counts[THREAD_IS_RUNNING],
                     samples->count);
        report_share(report, "waiting_for_gil", "_gil",
                     samples->state_counts[THREAD_IS_WAITING_FOR_GIL], samples->count);
        report_boolean(report, "_stayed", stayed);
        report_boolean(report, "_is_group", owner->group.next);
        report_boolean(report, "_wanted_gil", samples->state_counts[THREAD_IS_WAITING_FOR_GIL]);
        report_sentence(
            report, STYLE_PLAIN,
            "  {@warning {activity=asleep?Never woke}{activity=waking?Wakes, but mostly waits}"
            "{activity=starved?Mostly waits for the GIL}{activity=busy?Busy}}: "
            "{_stayed?at these lines in all|in} {samples} sample{samples:s}"
            "{activity=asleep?|{_is_group?|{_cpu?, {_cpu} of a processor}"
            "{_wanted_gil?, waiting for the GIL in {_gil}}}}");
        report_list (report, "stacks")
            for (size_t i = 0; i < min_u64(samples->stacks.count, most); i++)
                report_record (report, NULL)
                    report_stack(values, &samples->stacks.items[i], samples->count);
    }
}
