#include "target/process/thread_status.h"

#include "target/internal.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* The file is "running", or the call's number, its arguments if it has any, then sp and pc. */
static bool read_call(pid_t id, struct thread_status *status)
{
    SCOPED_TEXT(line);
    if (!process_read_file(id, "syscall", &line) || !line.length || line.bytes[0] == 'r')
        return false;
    char *rest = NULL;
    status->call.number = strtol(line.bytes, &rest, 10);
    for (size_t index = 0; status->call.number >= 0 && index < SYSTEM_CALL_ARGUMENTS; index++)
        status->call.arguments[index] = strtoull(rest, &rest, 16);
    status->sp = strtoull(rest, &rest, 16);
    status->pc = strtoull(rest, &rest, 16);
    return true;
}

/* /proc/ID/io would count the writes of all threads. */
static bool read_writes(pid_t id, struct thread_status *status)
{
    SCOPED_TEXT(counts);
    if (!file_read(proc_path(id, "task/%d/io", id).text, &counts) ||
        !*status_field(&counts, "syscw"))
        return false;
    status->writes = status_number(&counts, "syscw", 10);
    status->bytes_written = status_number(&counts, "wchar", 10);
    return true;
}

static struct thread_status read_counters(pid_t id)
{
    SCOPED_TEXT(file);
    if (!process_read_file(id, "status", &file) || status_is_dead(&file))
        return (struct thread_status){THREAD_DEAD, .writes = UINT64_MAX};
    char state = *status_field(&file, "State");
    uint64_t voluntary = status_number(&file, "voluntary_ctxt_switches", 10);
    return (struct thread_status){
        .activity = state == 'R'                   ? THREAD_RUNNING
                    : state == 'T' || state == 't' ? THREAD_STOPPED
                                                   : THREAD_ASLEEP,
        .inner_id = status_innermost_id(&file, "NSpid", id),
        .voluntary_switches = voluntary,
        .switches = voluntary + status_number(&file, "nonvoluntary_ctxt_switches", 10),
        .claimed_signals = status_number(&file, "SigBlk", 16) | status_number(&file, "SigCgt", 16),
        .writes = UINT64_MAX,
    };
}

/* The counters are read before the call, so that any later activity changes them. */
struct thread_status thread_status_read(pid_t id)
{
    struct thread_status status = read_counters(id);
    if (status.activity == THREAD_DEAD || status.activity == THREAD_RUNNING)
        return status;
    bool is_in_kernel = read_call(id, &status);
    long number = status.call.number;
    if (is_in_kernel && (number == SYS_write || number == SYS_writev) && read_writes(id, &status))
        is_in_kernel = read_call(id, &status);
    if (!is_in_kernel)
        status.activity = THREAD_RUNNING;
    if (status.call.number != number)
        status.writes = UINT64_MAX;
    return status;
}

/*
 * The kernel gives a call only once the thread has left its processor, and that is when it counts a
 * switch. A writer also wakes whenever its reader makes room, without leaving its call.
 */
bool thread_stayed_in_kernel(pid_t id, const struct thread_status *before)
{
    struct thread_status now = {0};
    if (before->writes != UINT64_MAX)
        return read_writes(id, &now) && now.writes == before->writes;
    if (!read_call(id, &now))
        return false;
    now = read_counters(id);
    return now.activity != THREAD_DEAD && now.switches == before->switches;
}

bool thread_ended_write_early(pid_t id, const struct thread_status *before)
{
    enum {
        POLL_MICROSECONDS = 100,
        MAX_POLLS = 1000,
    };
    /* The vectors of a writev() are in memory that the thread may have used again. */
    if (before->call.number != SYS_write)
        return false;
    struct thread_status now = {0};
    /* A thread that was woken may still be waiting for a processor. */
    for (int polls = 0; before->writes != UINT64_MAX && polls < MAX_POLLS; polls++) {
        bool is_asleep = read_call(id, &now);
        if (!read_writes(id, &now) || (is_asleep && now.writes == before->writes))
            break;
        if (now.writes != before->writes)
            return system_call_fell_short(id, &before->call,
                                          (int64_t)(now.bytes_written - before->bytes_written));
        usleep(POLL_MICROSECONDS);
    }
    return false;
}

uint64_t thread_cpu_microseconds(pid_t id)
{
    SCOPED_TEXT(times);
    return process_read_file(id, "schedstat", &times)
               ? strtoull(text_string(&times), NULL, 10) / 1000
               : UINT64_MAX;
}

enum interruption system_call_interruption(const struct system_call *call)
{
    switch (call->number) {
#ifdef SYS_select
    case SYS_select:
    case SYS_poll:
    case SYS_pause:
#endif
    case -1:
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_pselect6:
    case SYS_ppoll:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_rt_sigsuspend:
    case SYS_flock:
    case SYS_fcntl:
    case SYS_restart_syscall:
        return INTERRUPTION_RESTARTS;
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
    case SYS_rt_sigtimedwait:
    case SYS_semop:
    case SYS_semtimedop:
    /* These calls fail only on a socket that has a timeout, which /proc does not show. */
    case SYS_read:
    case SYS_readv:
    case SYS_accept:
    case SYS_accept4:
        return INTERRUPTION_FAILS;
    case SYS_recvfrom:
        return call->arguments[3] & MSG_WAITALL ? INTERRUPTION_SHORTENS : INTERRUPTION_FAILS;
    case SYS_recvmsg:
        return call->arguments[2] & MSG_WAITALL ? INTERRUPTION_SHORTENS : INTERRUPTION_FAILS;
    default:
        return INTERRUPTION_SHORTENS;
    }
}

bool system_call_replaces_mask(const struct system_call *call)
{
    enum {
        EPOLL_PWAIT2 = 441 /* on every architecture; older headers lack it */
    };
    switch (call->number) {
    case SYS_ppoll:
        return call->arguments[3];
    case SYS_epoll_pwait:
    case EPOLL_PWAIT2:
        return call->arguments[4];
    case SYS_pselect6:
        return call->arguments[5];
    default:
        return call->number == SYS_rt_sigsuspend || call->number == SYS_rt_sigtimedwait;
    }
}

static bool is_blocking(pid_t id, uint64_t descriptor)
{
    SCOPED_TEXT(details);
    return !file_read(proc_path(id, "fdinfo/%d", (int)descriptor).text, &details) ||
           !(status_number(&details, "flags", 8) & O_NONBLOCK);
}

static bool read_memory(pid_t id, address_t address, void *buffer, size_t size)
{
    CLEANUP(close_descriptor) int memory = process_open_file(id, "mem");
    return memory >= 0 && pread(memory, buffer, size, (off_t)address) == (ssize_t)size;
}

static uint64_t bytes_in_vectors(pid_t id, address_t address, uint64_t count)
{
    struct iovec vectors[IOV_MAX];
    if (count > IOV_MAX || !read_memory(id, address, vectors, count * sizeof *vectors))
        return 0;
    uint64_t total = 0;
    while (count)
        total += vectors[--count].iov_len;
    return total;
}

static uint64_t bytes_in_message(pid_t id, address_t address)
{
    struct msghdr message;
    return read_memory(id, address, &message, sizeof message)
               ? bytes_in_vectors(id, (uintptr_t)message.msg_iov, message.msg_iovlen)
               : 0;
}

/* Returns how many bytes the call waits for on a blocking descriptor, or 0 for any number. */
static uint64_t bytes_awaited(pid_t id, const struct system_call *call)
{
    const uint64_t *arguments = call->arguments;
    switch (call->number) {
    case SYS_write:
        return arguments[2];
    case SYS_writev:
        return bytes_in_vectors(id, arguments[1], arguments[2]);
    case SYS_sendto:
        return arguments[3] & MSG_DONTWAIT ? 0 : arguments[2];
    case SYS_sendmsg:
        return arguments[2] & MSG_DONTWAIT ? 0 : bytes_in_message(id, arguments[1]);
    case SYS_recvfrom:
        return arguments[3] & MSG_WAITALL ? arguments[2] : 0;
    case SYS_recvmsg:
        return arguments[2] & MSG_WAITALL ? bytes_in_message(id, arguments[1]) : 0;
    default:
        return 0;
    }
}

bool system_call_fell_short(pid_t id, const struct system_call *call, int64_t result)
{
    return result > 0 && (uint64_t)result < bytes_awaited(id, call) &&
           is_blocking(id, call->arguments[0]);
}
