/*
 * Pauses a process so that it runs on whatever becomes of us: it is sent no signal, and the kernel
 * lets go of it when its tracer ends. That tracer is a thread of its own, because the end of the
 * tracer is the only way to let go of a thread that never stopped.
 */
#include "base/clock.h"
#include "target/internal.h"
#include "target/worker.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>

/* In microseconds. */
enum {
    SPIN_TIME = 200,
    POLL_TIME = 50,
    SEIZE_INTERVAL = 2000,
    RELEASE_INTERVAL = 20000,
    PATIENCE_WITH_SLEEPERS = 100000,
    PATIENCE = 5000000,
};

enum {
    SEIZE_TRIES = 5
};

enum tracee_state {
    TRACEE_RUNNING,
    TRACEE_STOPPED,
    TRACEE_ASLEEP, /* in the kernel, where it will stop before it runs any more of the program */
    TRACEE_DEAD,
};

struct tracee {
    pid_t id;
    enum tracee_state state;
    int signal; /* that it was about to take */
};

struct tracer {
    struct target *target;
    pthread_t thread;
    sem_t has_paused;
    sem_t may_resume;
    VECTOR(struct tracee) tracees;
    struct address_map seen;
    bool succeeded;
    struct error error;
};

static bool seize(void *context, pid_t id)
{
    struct tracer *tracer = context;
    if (address_map_get(&tracer->seen, (address_t)id))
        return true;
    if (!address_map_put(&tracer->seen, (address_t)id, tracer) ||
        !vector_push(&tracer->tracees, (struct tracee){id, TRACEE_DEAD, 0}))
        return false;
    for (int tries = 1; ptrace(PTRACE_SEIZE, id, NULL, NULL) != 0; tries++) {
        int error_number = errno;
        SCOPED_TEXT(status);
        if (!process_read_file(id, "status", &status) || status_is_dead(&status))
            return true;
        if (!process_runs_the_same_program(tracer->target, id))
            return false;
        /* The tracer of an earlier pause may not quite have ended. */
        if (tries == SEIZE_TRIES)
            return process_refused(tracer->target, id, error_number);
        usleep(SEIZE_INTERVAL);
    }
    ptrace(PTRACE_INTERRUPT, id, NULL, NULL);
    tracer->tracees.items[tracer->tracees.count - 1].state = TRACEE_RUNNING;
    return true;
}

/*
 * Collecting a stop would clear the signal that it holds, which would then be lost if we were
 * killed. So the stop is only looked at.
 */
static void look_for_stop(struct tracee *tracee)
{
    siginfo_t stop = {0};
    if (waitid(P_PID, (id_t)tracee->id, &stop, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) !=
        0)
        tracee->state = TRACEE_DEAD;
    else if (stop.si_pid)
        tracee->state = stop.si_code == CLD_TRAPPED ? TRACEE_STOPPED : TRACEE_DEAD;
    if (tracee->state == TRACEE_STOPPED && stop.si_status >> 8 != PTRACE_EVENT_STOP)
        tracee->signal = stop.si_status;
}

/* A leader that has exited is not reported while other threads live. */
static void look_for_excuse(struct tracee *tracee, uint64_t waited)
{
    SCOPED_TEXT(status);
    if (!process_read_file(tracee->id, "status", &status) || status_is_dead(&status))
        tracee->state = TRACEE_DEAD;
    else if (waited > PATIENCE_WITH_SLEEPERS && *status_field(&status, "State") == 'D')
        tracee->state = TRACEE_ASLEEP;
}

static bool wait_for(const struct tracer *tracer, struct tracee *tracee, uint64_t start)
{
    while (tracee->state == TRACEE_RUNNING) {
        look_for_stop(tracee);
        uint64_t waited = monotonic_microseconds() - start;
        if (tracee->state != TRACEE_RUNNING)
            break;
        if (waited > PATIENCE)
            return fail(ERROR_SYSTEM, "thread %d of %s did not stop within %d seconds; try again",
                        tracee->id, tracer->target->description.name, PATIENCE / 1000000);
        if (waited < SPIN_TIME) {
            sched_yield();
        } else {
            look_for_excuse(tracee, waited);
            usleep(POLL_TIME);
        }
    }
    return true;
}

/* A thread may start another until it has stopped, so the list is read until it stands still. */
static bool stop_threads(struct tracer *tracer)
{
    struct target *target = tracer->target;
    uint64_t start = monotonic_microseconds();
    size_t done = 0;
    do {
        for (; done < tracer->tracees.count; done++)
            if (!wait_for(tracer, &tracer->tracees.items[done], start))
                return false;
        if (!process_each_thread(target->description.pid, seize, tracer))
            return error_last()->code == ERROR_NOT_FOUND &&
                   process_refused(target, target->description.pid, ESRCH);
    } while (done < tracer->tracees.count);

    target->threads.count = 0;
    vector_for_each (tracee, &tracer->tracees)
        if (tracee->state != TRACEE_DEAD && !process_add_thread(target, tracee->id))
            return false;
    if (!target->threads.count)
        return process_refused(target, target->description.pid, ESRCH);
    target->live_thread = target->threads.items[0].public.outer_id;
    return true;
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

/*
 * A thread in execve() waits until we release the threads that it has killed, while seizing waits
 * for execve() to end. The tracer cannot break that circle, so its caller does.
 */
static void wait_for_pause(struct tracer *tracer)
{
    for (;;) {
        struct timespec deadline;
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        long nanoseconds = deadline.tv_nsec + 1000L * RELEASE_INTERVAL;
        deadline =
            (struct timespec){deadline.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
        if (sem_clockwait(&tracer->has_paused, CLOCK_MONOTONIC, &deadline) == 0)
            return;
        process_each_thread(tracer->target->description.pid, release_if_dead, tracer->target);
    }
}

static void *trace(void *context)
{
    struct tracer *tracer = context;
    tracer->succeeded = stop_threads(tracer);
    if (!tracer->succeeded)
        tracer->error = *error_last();
    sem_post(&tracer->has_paused);
    while (sem_wait(&tracer->may_resume) != 0 && errno == EINTR)
        continue;

    /* Our end would do this too, but only some time after pthread_join() has returned. */
    vector_for_each (tracee, &tracer->tracees)
        if (tracee->state == TRACEE_STOPPED)
            ptrace(PTRACE_DETACH, tracee->id, NULL, (uintptr_t)tracee->signal);
    return NULL;
}

bool tracer_start(struct target *target)
{
    struct tracer *tracer = calloc(1, sizeof *tracer);
    if (!tracer)
        return fail_no_memory();
    tracer->target = target;
    sem_init(&tracer->has_paused, 0, 0);
    sem_init(&tracer->may_resume, 0, 0);
    if (!worker_start(&tracer->thread, trace, tracer)) {
        free(tracer);
        return false;
    }
    target->tracer = tracer;
    wait_for_pause(tracer);
    return tracer->succeeded || fail(tracer->error.code, "%s", tracer->error.message);
}

void tracer_stop(struct target *target)
{
    struct tracer *tracer = target->tracer;
    if (!tracer)
        return;
    sem_post(&tracer->may_resume);
    pthread_join(tracer->thread, NULL);
    sem_destroy(&tracer->has_paused);
    sem_destroy(&tracer->may_resume);
    vector_free(&tracer->tracees);
    address_map_free(&tracer->seen);
    free(tracer);
    target->tracer = NULL;
}
