/* The `monitor` command: takes a census at intervals, or waits for a size and saves a snapshot. */
#include "base/clock.h"
#include "command/builds/snapshot.h"
#include "command/heap/monitor_report.h"
#include "command/session.h"
#include "target/output_file.h"
#include "target/resident_size.h"

#include <malloc.h>

enum {
    DEFAULT_MICROSECONDS = 60 * 1000 * 1000,
    POLL_MICROSECONDS = 20 * 1000,
    MOST_MISSES = 5, /* rounds that fail one after another */
};

struct watcher {
    struct request *request;
    struct monitor monitor;
    uint64_t every;     /* in microseconds, as are the next two */
    uint64_t due;       /* the time of the next round */
    uint64_t copy_time; /* of the last round */
    uint64_t threshold; /* of --snapshot-at, or 0 */
    uint64_t resident;
    enum monitor_ending ending;
    unsigned misses;
    struct error last_miss;
};

static void watcher_free(struct watcher *watcher)
{
    monitor_free(&watcher->monitor);
}

/* Ends the monitor if the last failure is a usual way to end; otherwise returns false. */
static bool end_by_failure(struct watcher *watcher)
{
    enum error_code cause = error_last()->code;
    watcher->ending = cause == ERROR_CANCELLED   ? ENDED_BY_INTERRUPT
                      : cause == ERROR_NOT_FOUND ? ENDED_BY_EXIT
                                                 : NOT_ENDED;
    return watcher->ending;
}

static bool poll_target(struct watcher *watcher)
{
    struct target *target = watcher->request->target;
    uint64_t left = watcher->due - min_u64(watcher->due, monotonic_microseconds());
    uint64_t resident = 0;
    if (!progress_report(target_progress(target), "waiting for the next round",
                         watcher->every - min_u64(watcher->every, left), watcher->every) ||
        !target_resident_size(target, &resident))
        return end_by_failure(watcher);
    watcher->resident = resident;
    if (watcher->threshold && resident >= watcher->threshold)
        watcher->ending = ENDED_BY_SIZE;
    return true;
}

static bool wait_for_round(struct watcher *watcher)
{
    while (poll_target(watcher)) {
        uint64_t now = monotonic_microseconds();
        if (watcher->ending || now >= watcher->due)
            return true;
        uint64_t rest = min_u64(watcher->due - now, POLL_MICROSECONDS);
        nanosleep(&(struct timespec){.tv_nsec = (long)rest * 1000}, NULL);
    }
    return false;
}

static bool take_readings(struct request *request, struct monitor *monitor,
                          struct readings *readings)
{
    return readings_take(request->subject->heap_cache,
                         request_flag(request, "no-holders") ? NULL : &monitor->smallest_holder,
                         readings);
}

static bool read_heap(struct watcher *watcher, struct readings *readings)
{
    struct obhead_session *session = watcher->request->session;
    struct subject *subject = watcher->request->subject;
    for (;;) {
        uint64_t start = monotonic_microseconds();
        subject->needs = (struct moment_needs){.copy = true};
        bool is_open = session_open_python(session, subject);
        watcher->copy_time = monotonic_microseconds() - start;
        bool is_read = is_open && take_readings(watcher->request, &watcher->monitor, readings);
        if (!session_must_repeat(session))
            return is_read;
        readings_free(readings);
    }
}

/* A program frees its objects as it exits, so a census counts only if it is still running. */
static bool take_census(struct watcher *watcher, struct round_totals *totals)
{
    struct subject *subject = watcher->request->subject;
    CLEANUP(readings_free) struct readings readings = {0};
    uint64_t resident = 0;
    if (!read_heap(watcher, &readings) || !target_resident_size(subject->target, &resident))
        return false;
    const struct heap *heap = cached_heap(subject->heap_cache);
    totals->objects = heap->objects->count;
    totals->bytes = heap->bytes;
    return heap_report_damage(watcher->request, heap) &&
           vector_push(&readings.all, reading_of_resident_size(totals->resident)) &&
           monitor_add_round(&watcher->monitor, &readings, totals->microseconds);
}

static bool note_resident_size(struct watcher *watcher, const struct round_totals *totals)
{
    CLEANUP(readings_free) struct readings readings = {0};
    return vector_push(&readings.all, reading_of_resident_size(totals->resident)) &&
           monitor_add_round(&watcher->monitor, &readings, totals->microseconds);
}

/* Between rounds obhead keeps no copy of the target, and gives its own memory back. */
static void drop_moment(struct subject *subject)
{
    struct error failure = *error_last();
    subject_forget(subject);
    target_reset_moment(subject->target, true);
    malloc_trim(0);
    error_restore(&failure);
}

/* One bad moment must not end hours of watching. A failure of the first round is the answer. */
static bool survive_miss(struct watcher *watcher)
{
    struct error miss = *error_last();
    if (miss.code == ERROR_CANCELLED)
        return end_by_failure(watcher);
    if (miss.code == ERROR_NO_MEMORY || !poll_target(watcher))
        return false;
    if (watcher->ending)
        return true;
    watcher->last_miss = miss;
    if (++watcher->misses == MOST_MISSES)
        watcher->ending = ENDED_BY_ERRORS;
    return monitor_rounds(&watcher->monitor) || fail_again(&miss);
}

/* A round that failed just before the target exited saw its interpreter shut down. */
static void report_miss(struct watcher *watcher)
{
    if (watcher->misses && watcher->ending != ENDED_BY_EXIT)
        report_incomplete(watcher->request->report, "a round was missed: %s",
                          watcher->last_miss.message);
}

static bool take_round(struct watcher *watcher)
{
    struct request *request = watcher->request;
    struct round_totals totals = {monotonic_microseconds(), .resident = watcher->resident};
    bool is_taken =
        watcher->threshold ? note_resident_size(watcher, &totals) : take_census(watcher, &totals);
    if (!watcher->threshold)
        drop_moment(request->subject);
    /* However short the interval, the target runs for longer than it is copied. */
    watcher->due =
        max_u64(watcher->due + watcher->every, monotonic_microseconds() + watcher->copy_time);
    if (!is_taken)
        return survive_miss(watcher);
    report_miss(watcher);
    watcher->misses = 0;
    if (monitor_rounds(&watcher->monitor) == request_number(request, "count", 0))
        watcher->ending = ENDED_BY_COUNT;
    return monitor_report_round(request->report, &watcher->monitor, &totals);
}

/* What would make the snapshot fail is found now, and not hours later. */
static bool prepare_snapshot(struct watcher *watcher, struct snapshot_job *job)
{
    const char *path = request_option(watcher->request, "output");
    if (!watcher->threshold != !path)
        return fail(ERROR_USAGE, "--snapshot-at and --output go together; write them as in "
                                 "--snapshot-at 2G -o worker.core");
    if (!path)
        return true;
    CLEANUP(output_file_close) struct output_file file = {.descriptor = -1};
    return output_file_create(&file, path, 0) && snapshot_job_prepare(watcher->request, job);
}

static bool save_snapshot(struct watcher *watcher, struct snapshot_job *job)
{
    struct round_totals totals = {monotonic_microseconds(), .resident = watcher->resident};
    session_defer_stops(watcher->request->session);
    bool is_saved = snapshot_job_save(watcher->request, job);
    if (!is_saved && !(error_last()->code == ERROR_CANCELLED && end_by_failure(watcher)))
        return false;
    return note_resident_size(watcher, &totals);
}

static bool run_on_process(struct request *request)
{
    CLEANUP(snapshot_job_free) struct snapshot_job job = {0};
    CLEANUP(watcher_free)
    struct watcher watcher = {
        .request = request,
        .every = request_microseconds(request, "every", DEFAULT_MICROSECONDS),
        .due = monotonic_microseconds(),
        .threshold = request_bytes(request, "snapshot-at", 0),
    };
    if (!request_is_live(request))
        return fail(ERROR_USAGE,
                    "%s is not a running process; give a process id, or compare two cores with "
                    "`obhead diff`",
                    target_describe(request->target)->name);
    if (request_flag(request, "restart"))
        return fail(ERROR_USAGE, "--restart works only in GDB; leave it out");
    if (!prepare_snapshot(&watcher, &job))
        return false;
    request_resume(request);
    while (!watcher.ending && report_is_open(request->report)) {
        if (!wait_for_round(&watcher) || !(watcher.ending || take_round(&watcher)))
            return false;
    }
    if (watcher.ending == ENDED_BY_SIZE && !save_snapshot(&watcher, &job))
        return false;

    request->session->ignores_cancel = true;
    report_miss(&watcher);
    if (!monitor_report_summary(request->report, &watcher.monitor, watcher.ending))
        return false;
    report_paragraph(request->report);
    report_record_if (request->report, "snapshot", watcher.ending == ENDED_BY_SIZE)
        snapshot_job_report(request, &job);
    if (watcher.threshold && watcher.ending != ENDED_BY_SIZE)
        report_sentence(request->report, STYLE_PLAIN, "No snapshot was saved.");
    return true;
}

/* Only the user lets a debugger's process run, so each command there is one more round. */
static bool run_in_debugger(struct request *request)
{
    struct obhead_session *session = request->session;
    CLEANUP(readings_free) struct readings readings = {0};
    pid_t pid = target_describe(request->target)->pid;
    if (request_flag(request, "every") || request_flag(request, "count") ||
        request_flag(request, "snapshot-at") || request_flag(request, "output"))
        return fail(ERROR_USAGE, "in GDB each `obhead monitor` takes one round; put it among the "
                                 "`commands` of a breakpoint, or detach and run it in a shell");
    if (request_flag(request, "restart") || pid != session->monitored_pid)
        monitor_free(&session->monitor);
    session->monitored_pid = pid;
    if (!session_open_python(session, request->subject) ||
        !take_readings(request, &session->monitor, &readings) ||
        !monitor_add_round(&session->monitor, &readings, monotonic_microseconds()) ||
        !monitor_report_summary(request->report, &session->monitor, NOT_ENDED))
        return false;
    report_null(request->report, "snapshot");
    return heap_report_damage(request, cached_heap(request->subject->heap_cache));
}

static bool run(struct request *request)
{
    return request_has_host(request) ? run_in_debugger(request) : run_on_process(request);
}

const struct command monitor_command = {
    .name = "monitor",
    .target_word = "PID",
    .question = "What grows steadily, and how fast?",
    .help =
        "Takes a census at intervals, and keeps only its tallies. On Ctrl-C, or when the\n"
        "process exits, it shows which types, holders and regions have grown steadily, apart\n"
        "from those that go up and down. Each census pauses the process as `obhead heap` does.\n"
        "With --snapshot-at it takes no census and makes no pause, until the resident size\n"
        "passes SIZE. In GDB, each use is one more round.",
    .examples = "obhead monitor 4711 --every 30s --count 20\n"
                "obhead monitor 4711 --snapshot-at 1.5G -o worker.core",
    .text_rows = 15,
    .options =
        {
            {"every", "TIME", "from one round to the next; 60s by default", .kind = VALUE_DURATION},
            {"count", "N", "end after N rounds", .kind = VALUE_NUMBER},
            {.name = "no-holders", .help = "follow only types and regions, which is quicker"},
            {"snapshot-at", "SIZE", "save a snapshot at this resident size, and end",
             .kind = VALUE_SIZE},
            {"output", "FILE", "the snapshot to write, or to replace", .kind = VALUE_FILE,
             .letter = 'o'},
            {.name = "restart", .help = "in GDB, forget the earlier rounds"},
        },
    .needs = NEEDS_TARGET,
    .answers_when_cancelled = true,
    .run = run,
};
