#include "target/process/tracee.h"

#include "target/process/trap.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

enum {
    /* A thread that has had this much processor time without sleeping is taken to be computing. */
    COMPUTING_MICROSECONDS = 500,
    ERESTARTNOHAND = 514, /* the kernel's own code: restart the call unless a handler runs */
};

struct tracee tracee_create(pid_t id)
{
    struct thread_status status = thread_status_read(id);
    return (struct tracee){.id = id,
                           .state = status.activity == THREAD_DEAD ? TRACEE_DEAD : TRACEE_UNSETTLED,
                           .first_status = status,
                           .status = status,
                           .wakes_often = status.activity == THREAD_RUNNING,
                           .timer = -1,
                           .breakpoint = -1};
}

/* An attached thread is woken even by signals that it ignores, which ends some calls early. */
bool tracee_is_worth_holding(const struct tracee *tracee)
{
    return tracee->wakes_often ||
           system_call_interruption(&tracee->status.call) == INTERRUPTION_RESTARTS;
}

static bool seize(struct tracee *tracee)
{
    if (!tracee->is_seized)
        tracee->is_seized = ptrace(PTRACE_SEIZE, tracee->id, NULL, NULL) == 0;
    return tracee->is_seized;
}

static void interrupt(struct tracee *tracee)
{
    ptrace(PTRACE_INTERRUPT, tracee->id, NULL, NULL);
    tracee->state = TRACEE_INTERRUPTED;
    tracee->was_interrupted = true;
}

/* Reads the call from which a stopped thread is returning. False if it stopped outside any call. */
static bool read_ended_call(pid_t id, struct system_call *call, int64_t *result)
{
    struct user_regs_struct in = {0};
    if (ptrace(PTRACE_GETREGSET, id, NT_PRSTATUS, &(struct iovec){&in, sizeof in}) != 0)
        return false;
#ifdef __x86_64__
    *call = (struct system_call){(long)in.orig_rax, {in.rdi, in.rsi, in.rdx, in.r10, in.r8, in.r9}};
    *result = (int64_t)in.rax;
    return call->number >= 0;
#else
    /* The result has replaced the first argument, and only the instruction shows a call. */
    const uint32_t svc = 0xd4000001;
    *call = (struct system_call){(long)in.regs[8], {-1, in.regs[1], in.regs[2], in.regs[3]}};
    *result = (int64_t)in.regs[0];
    return (uint32_t)ptrace(PTRACE_PEEKTEXT, id, in.pc - sizeof svc, NULL) == svc;
#endif
}

/*
 * Makes the kernel restart a call that failed only because we interrupted it, as it does for most
 * calls by itself. The timeout starts again, so only a call that has just begun is interrupted.
 */
static void restart_failed_call(const struct tracee *tracee)
{
#ifdef __x86_64__
    struct system_call call;
    int64_t result = 0;
    if (read_ended_call(tracee->id, &call, &result) && result == -EINTR &&
        system_call_interruption(&call) == INTERRUPTION_FAILS)
        ptrace(PTRACE_POKEUSER, tracee->id, offsetof(struct user, regs.rax), -(long)ERESTARTNOHAND);
#else
    (void)tracee;
#endif
}

/*
 * Collecting a stop would clear the signal that it holds, which would then be lost if we were
 * killed. So the stop is only looked at.
 */
static bool look_for_stop(struct tracee *tracee)
{
    siginfo_t stop = {0};
    int options = WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL;
    if (!tracee->is_seized ||
        (waitid(P_PID, (id_t)tracee->id, &stop, options) == 0 && !stop.si_pid))
        return false;
    tracee->state = stop.si_code == CLD_TRAPPED ? TRACEE_STOPPED : TRACEE_DEAD;
    if (tracee->state == TRACEE_STOPPED && stop.si_status >> 8 != PTRACE_EVENT_STOP)
        tracee->signal = stop.si_status;
    else if (tracee->state == TRACEE_STOPPED && tracee->was_interrupted)
        restart_failed_call(tracee);
    return true;
}

/*
 * Without a trap, a running thread may be inside a long write(), and /proc cannot tell. A thread
 * that has not slept for a while is probably computing, so the only risk is that it enters a call
 * in the microseconds before the interrupt arrives.
 */
static void settle_running(struct tracee *tracee, bool has_slept)
{
    if (tracee->timer < 0) {
        tracee->trap_signal = trap_choose_signal(&tracee->status);
        tracee->timer = trap_set_timer(tracee->id, tracee->trap_signal);
    }
    if (tracee->timer >= 0)
        return;
    uint64_t cpu = thread_cpu_microseconds(tracee->id);
    if (cpu != UINT64_MAX && (has_slept || !tracee->cpu_at_last_sleep)) {
        tracee->cpu_at_last_sleep = cpu + 1;
    } else if (cpu > tracee->cpu_at_last_sleep + COMPUTING_MICROSECONDS) {
        struct thread_status now = thread_status_read(tracee->id);
        if (now.activity == THREAD_RUNNING &&
            now.voluntary_switches == tracee->status.voluntary_switches)
            interrupt(tracee);
    }
}

/* The thread counts as trapped only once it has been seen asleep with the breakpoint in place. */
static void settle_sleeping(struct tracee *tracee, bool may_trap)
{
    const struct thread_status *status = &tracee->status;
    if (tracee->breakpoint >= 0 && tracee->breakpoint_pc == status->pc) {
        tracee->state = TRACEE_TRAPPED;
        return;
    }
    close_descriptor(&tracee->breakpoint);
    tracee->breakpoint = -1;
    /* The processor skips a breakpoint on an instruction that it restarts after a page fault. */
    if (may_trap && status->call.number >= 0 && !system_call_replaces_mask(&status->call)) {
        tracee->trap_signal = trap_choose_signal(status);
        tracee->breakpoint_pc = status->pc;
        tracee->breakpoint = trap_set_breakpoint(tracee->id, tracee->trap_signal, status->pc);
    }
    if (tracee->breakpoint >= 0)
        return;
    enum interruption effect = system_call_interruption(&status->call);
    if (effect == INTERRUPTION_RESTARTS || (effect == INTERRUPTION_FAILS && tracee->wakes_often))
        interrupt(tracee);
    else
        tracee->state = TRACEE_WATCHED;
}

bool tracee_settle(struct tracee *tracee, enum tracee_policy policy)
{
    if (look_for_stop(tracee))
        return true;
    struct thread_status before = tracee->status;
    tracee->status = thread_status_read(tracee->id);
    enum thread_activity activity = tracee->status.activity;
    tracee->wakes_often |= activity == THREAD_RUNNING || tracee->status.switches != before.switches;

    /* A leader that has exited is not reported to its tracer while other threads live. */
    if (activity == THREAD_DEAD) {
        tracee->state = TRACEE_DEAD;
    } else if (activity == THREAD_STOPPED && tracee->is_seized) {
        look_for_stop(tracee);
    } else if (tracee->state == TRACEE_INTERRUPTED) {
        /* Only an uninterruptible sleep lasts, and the thread will stop when that ends. */
        if (activity == THREAD_ASLEEP)
            tracee->state = TRACEE_TRAPPED;
    } else if (activity == THREAD_RUNNING) {
        if (!seize(tracee))
            return false;
        settle_running(tracee, tracee->status.voluntary_switches != before.voluntary_switches);
    } else if (activity == THREAD_STOPPED || policy == POLICY_WATCH || !seize(tracee)) {
        tracee->state = TRACEE_WATCHED;
    } else {
        settle_sleeping(tracee, policy == POLICY_HOLD || tracee->wakes_often);
    }
    return true;
}

bool tracee_call_was_cut(const struct tracee *tracee)
{
    struct system_call call;
    int64_t result = 0;
    /* A trap fires outside any call, and a handled signal would have ended the call anyway. */
    if (tracee->signal && (tracee->signal == tracee->trap_signal ||
                           tracee->status.claimed_signals >> (tracee->signal - 1) & 1))
        return false;
    return read_ended_call(tracee->id, &call, &result) &&
           (result == -EINTR || system_call_fell_short(tracee->id, &call, result));
}

void tracee_remove_traps(struct tracee *tracee)
{
    close_descriptor(&tracee->timer);
    close_descriptor(&tracee->breakpoint);
    tracee->timer = tracee->breakpoint = -1;
    if (tracee->state != TRACEE_STOPPED)
        look_for_stop(tracee);
}

void tracee_detach(struct tracee *tracee)
{
    int signal = tracee->signal == tracee->trap_signal ? 0 : tracee->signal;
    ptrace(PTRACE_DETACH, tracee->id, NULL, (uintptr_t)signal);
    tracee->is_seized = false;
}
