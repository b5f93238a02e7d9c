/*
 * Pauses a process from a separate tracer thread. The kernel detaches all tracees when that thread
 * ends, which is the only way to detach from a thread that never stopped. The tracer can also end
 * the pause at its limit while the caller is still reading.
 */
#include "target/process/pause.h"

#include "base/clock.h"
#include "target/process/tracee.h"
#include "target/threads.h"
#include "target/worker.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

/* Durations, in microseconds. */
enum {
    SPIN_TIME = 200,
    POLL_TIME = 50,
    SHORTEST_OBSERVATION = 1000,
    LONGEST_OBSERVATION = 50000,
    RELEASE_INTERVAL = 20000,
    FIRST_TIMEOUT = 50000, /* for a thread that does not stop, while the others are held */
    FIRST_BACKOFF = 1000,
    LONGEST_BACKOFF = 100000,
    TOTAL_TIMEOUT = 10000000,
};

enum {
    MAX_IDLE_TRAPS = 256, /* each takes a descriptor, of which a process often has only 1,024 */
    MAX_FAILED_PAUSES = 8,
    SEIZE_TRIES = 5, /* the tracer of an earlier pause may not quite have ended */
};

#define TRACER_NAME "obhead-tracer"

struct tracer {
    struct target *target;
    struct pause_options options;
    unsigned attempt;
    uint64_t timeout;
    pthread_t thread;
    sem_t has_paused;
    sem_t may_resume;
    VECTOR(struct tracee) tracees;
    struct address_map seen;

    bool succeeded;
    bool may_try_again; /* after a failure */
    bool timed_out;
    struct error error;
    bool was_consistent;
    uint64_t began_at; /* when it first held a thread */
};

/* Returns false if the time passes before the semaphore is posted. */
static bool wait_for_post(sem_t *semaphore, uint64_t microseconds)
{
    uint64_t end = monotonic_microseconds() + microseconds;
    struct timespec deadline = {(time_t)(end / 1000000), (long)(end % 1000000) * 1000};
    return TEMP_FAILURE_RETRY(sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline)) == 0;
}

static bool add_if_new(void *context, pid_t id)
{
    struct tracer *tracer = context;
    return address_map_get(&tracer->seen, (address_t)id) ||
           (address_map_put(&tracer->seen, (address_t)id, tracer) &&
            vector_push(&tracer->tracees, tracee_create(id)));
}

static bool list_threads(struct tracer *tracer)
{
    pid_t pid = tracer->target->description.pid;
    return process_each_thread(pid, add_if_new, tracer) ||
           (error_last()->code == ERROR_NOT_FOUND && process_refused(tracer->target, pid, ESRCH));
}

/* A thread that wakes during a wait of this length would probably wake during the pause too. */
static void observe_threads(struct tracer *tracer)
{
    uint64_t failures = tracer->target->failed_pauses;
    uint64_t wait = max_u64(tracer->options.expected_microseconds / 2,
                            failures ? (uint64_t)SHORTEST_OBSERVATION << failures : 0);
    if (wait < SHORTEST_OBSERVATION)
        return;
    usleep((useconds_t)min_u64(wait, LONGEST_OBSERVATION));
    vector_for_each (tracee, &tracer->tracees) {
        struct tracee later = tracee_create(tracee->id);
        later.wakes_often |=
            tracee->wakes_often || later.status.switches != tracee->status.switches;
        *tracee = later;
    }
}

static bool is_another_obhead(pid_t tracer)
{
    SCOPED_TEXT(name);
    return process_read_file(tracer, "comm", &name) && text_equals(&name, TRACER_NAME "\n");
}

static bool refuse_seizing(struct tracer *tracer, struct tracee *tracee, int error_number)
{
    SCOPED_TEXT(status);
    if (!process_read_file(tracee->id, "status", &status) || status_is_dead(&status)) {
        tracee->state = TRACEE_DEAD;
        return true;
    }
    if (!process_runs_the_same_program(tracer->target, tracee->id))
        return false;
    tracer->may_try_again = tracer->attempt < SEIZE_TRIES ||
                            is_another_obhead((pid_t)status_number(&status, "TracerPid", 10));
    return process_refused(tracer->target, tracee->id, error_number);
}

static enum tracee_policy policy_for(const struct tracer *tracer, const struct tracee *tracee)
{
    bool is_worth_holding =
        tracer->target->spares_sleepers ? tracee->wakes_often : tracee_is_worth_holding(tracee);
    if (!tracer->target->failed_pauses && !is_worth_holding)
        return POLICY_WATCH;
    return tracee - tracer->tracees.items < MAX_IDLE_TRAPS ? POLICY_HOLD : POLICY_INTERRUPT;
}

static bool is_settled(const struct tracee *tracee)
{
    return tracee->state != TRACEE_UNSETTLED && tracee->state != TRACEE_INTERRUPTED;
}

/* Only time without progress counts as waiting, since one round over many threads is long too. */
static bool settle_threads(struct tracer *tracer, bool only_running)
{
    size_t fewest_late = SIZE_MAX;
    for (uint64_t start = 0;;) {
        const struct tracee *late = NULL;
        size_t late_count = 0;
        vector_for_each (tracee, &tracer->tracees) {
            if (is_settled(tracee) || (only_running && tracee->status.activity != THREAD_RUNNING))
                continue;
            if (!tracee_settle(tracee, policy_for(tracer, tracee)) &&
                !refuse_seizing(tracer, tracee, errno))
                return false;
            if (tracee->is_seized && !tracer->began_at)
                tracer->began_at = monotonic_microseconds();
            late = is_settled(tracee) ? late : tracee;
            late_count += !is_settled(tracee);
        }
        if (!late)
            return true;
        if (late_count < fewest_late) {
            fewest_late = late_count;
            start = monotonic_microseconds();
        }
        uint64_t waited = monotonic_microseconds() - start;
        if (waited > tracer->timeout) {
            tracer->may_try_again = tracer->timed_out = true;
            return fail(ERROR_SYSTEM,
                        "thread %d of %s stays busy in the kernel, and cannot be stopped safely "
                        "there; try again",
                        late->id, tracer->target->description.name);
        }
        if (waited < SPIN_TIME)
            sched_yield();
        else
            usleep(POLL_TIME);
    }
}

static bool is_asleep(const struct tracer *tracer)
{
    vector_for_each (tracee, &tracer->tracees)
        if (tracee->wakes_often)
            return false;
    return !tracer->target->failed_pauses;
}

/* Running threads come first: they take longest to stop, and the others may work meanwhile. */
static bool hold_threads(struct tracer *tracer)
{
    if (!is_asleep(tracer))
        return settle_threads(tracer, true) && settle_threads(tracer, false);
    vector_for_each (tracee, &tracer->tracees)
        if (tracee->state != TRACEE_DEAD)
            tracee->state = TRACEE_WATCHED;
    return true;
}

/* A thread may start another until it is held, so the list is read until it has nothing new. */
static bool stop_process(struct tracer *tracer)
{
    if (!list_threads(tracer))
        return false;
    observe_threads(tracer);
    for (size_t known = 0; known < tracer->tracees.count;) {
        known = tracer->tracees.count;
        if (!hold_threads(tracer) || !list_threads(tracer))
            return false;
    }
    return true;
}

static bool load_process(struct tracer *tracer)
{
    struct target *target = tracer->target;
    target->threads.count = 0;
    if (!process_refresh(target))
        return false;
    vector_for_each (tracee, &tracer->tracees)
        if (tracee->state != TRACEE_DEAD &&
            !process_add_thread(target, tracee->id, &tracee->status))
            return false;
    if (!target->threads.count)
        return process_refused(target, target->description.pid, ESRCH);
    target->live_thread = target->threads.items[0].outer_id;
    return true;
}

static bool watched_threads_slept(const struct tracer *tracer)
{
    vector_for_each (tracee, &tracer->tracees)
        if (tracee->state == TRACEE_WATCHED &&
            !thread_stayed_in_kernel(tracee->id, &tracee->status))
            return false;
    return true;
}

/* The kernel gives the signals of a stopped thread to another, even those that are ignored. */
static void check_writers(const struct tracer *tracer)
{
    vector_for_each (tracee, &tracer->tracees)
        if (tracer->began_at && (thread_ended_write_early(tracee->id, &tracee->first_status) ||
                                 thread_ended_write_early(tracee->id, &tracee->status)))
            tracer->target->disturbed_thread = tracee->id;
}

/* The end of the tracer would detach too, but only some time after pthread_join() has returned. */
static void release_threads(struct tracer *tracer, bool only_stopped)
{
    vector_for_each (tracee, &tracer->tracees) {
        if (!tracee->is_seized || (only_stopped && tracee->state != TRACEE_STOPPED))
            continue;
        tracee_remove_traps(tracee);
        if (tracee->state != TRACEE_STOPPED)
            continue;
        if (tracee_call_was_cut(tracee))
            tracer->target->disturbed_thread = tracee->id;
        tracee_detach(tracee);
    }
}

static void *trace(void *context)
{
    struct tracer *tracer = context;
    pthread_setname_np(pthread_self(), TRACER_NAME);
    tracer->succeeded = stop_process(tracer) && load_process(tracer);
    if (!tracer->succeeded)
        tracer->error = *error_last();
    sem_post(&tracer->has_paused);
    if (tracer->options.limit_microseconds && tracer->began_at)
        tracer->target->pause_has_expired =
            !wait_for_post(&tracer->may_resume, tracer->options.limit_microseconds);
    else
        TEMP_FAILURE_RETRY(sem_wait(&tracer->may_resume));
    tracer->was_consistent = watched_threads_slept(tracer);
    release_threads(tracer, true);
    release_threads(tracer, false);
    if (tracer->began_at)
        tracer->target->longest_pause =
            max_u64(tracer->target->longest_pause, monotonic_microseconds() - tracer->began_at);
    return NULL;
}

/* The leader is left to its parent, which may be our host. */
static bool release_if_dead(void *context, pid_t id)
{
    const struct target *target = context;
    siginfo_t end = {0};
    if (id != target->description.pid &&
        waitid(P_PID, (id_t)id, &end, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && end.si_pid &&
        end.si_code != CLD_TRAPPED)
        waitid(P_PID, (id_t)id, &end, WEXITED | WNOHANG | __WALL);
    return true;
}

static bool start_tracer(struct tracer *tracer)
{
    sem_init(&tracer->has_paused, 0, 0);
    sem_init(&tracer->may_resume, 0, 0);
    if (!worker_start(&tracer->thread, trace, tracer))
        return false;
    /*
     * A thread in execve() waits until we release the threads that it has killed, while seizing
     * waits for execve() to end. The tracer cannot break that deadlock, so its caller does.
     */
    while (!wait_for_post(&tracer->has_paused, RELEASE_INTERVAL))
        process_each_thread(tracer->target->description.pid, release_if_dead, tracer->target);
    return true;
}

static void join_tracer(struct tracer *tracer)
{
    sem_post(&tracer->may_resume);
    pthread_join(tracer->thread, NULL);
    check_writers(tracer);
    sem_destroy(&tracer->has_paused);
    sem_destroy(&tracer->may_resume);
    vector_free(&tracer->tracees);
    address_map_free(&tracer->seen);
}

/* The process runs between attempts, so a busy thread or another obhead does not hold it. */
static bool pause_with_retries(struct target *target, struct pause_options options,
                               struct tracer *tracer)
{
    uint64_t start = monotonic_microseconds();
    uint64_t timeout = FIRST_TIMEOUT;
    uint64_t backoff = FIRST_BACKOFF;
    for (unsigned attempt = 1;; attempt++) {
        *tracer = (struct tracer){target, options, attempt, .timeout = timeout};
        if (!start_tracer(tracer))
            return false;
        if (tracer->succeeded)
            return true;
        join_tracer(tracer);
        if (!tracer->may_try_again || monotonic_microseconds() - start > TOTAL_TIMEOUT)
            return fail_again(&tracer->error);
        if (!progress_report(target->options.progress, "waiting to pause the process", 0, 0))
            return false;
        /* A random delay keeps two obheads that each seized some threads from colliding again. */
        usleep((useconds_t)(backoff + hash_mix(start, (uint64_t)gettid()) % backoff));
        backoff = min_u64(2 * backoff, LONGEST_BACKOFF);
        timeout += tracer->timed_out ? timeout / 2 : 0;
    }
}

bool pause_begin(struct target *target, struct pause_options options)
{
    if (target->failed_pauses >= MAX_FAILED_PAUSES)
        return fail(ERROR_SYSTEM,
                    "%s kept running while it was read: it is traced by another program, or a "
                    "thread keeps waking from a call that a stop would cut short; detach the "
                    "tracer, or run obhead with sudo (in a container, with --cap-add PERFMON)",
                    target->description.name);
    struct tracer *tracer = allocate_zeroed(sizeof *tracer);
    if (!tracer || !pause_with_retries(target, options, tracer)) {
        free(tracer);
        return false;
    }
    target->tracer = tracer;
    return true;
}

bool pause_end(struct target *target)
{
    struct tracer *tracer = target->tracer;
    if (!tracer)
        return true;
    join_tracer(tracer);
    bool was_consistent = tracer->was_consistent;
    free(tracer);
    target->tracer = NULL;
    target->pause_has_expired = false;
    target->failed_pauses += !was_consistent;
    return was_consistent;
}
