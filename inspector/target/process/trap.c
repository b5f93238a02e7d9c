#include "target/process/trap.h"

#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum {
    TIMER_NANOSECONDS = 20000,
    SPARE_DESCRIPTORS = 32,
#ifdef __x86_64__
    BREAKPOINT_LENGTH = sizeof(long),
#else
    BREAKPOINT_LENGTH = HW_BREAKPOINT_LEN_4,
#endif
};

int trap_choose_signal(const struct thread_status *status)
{
    static const int ignored_by_default[] = {SIGURG, SIGWINCH};
    for (size_t index = 0; index < COUNT_OF(ignored_by_default); index++)
        if (!(status->claimed_signals >> (ignored_by_default[index] - 1) & 1))
            return ignored_by_default[index];
    return 0;
}

/* A pause also opens files, and each gets the lowest free number. So traps leave the highest. */
static bool leaves_spare_descriptors(int descriptor)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           (rlim_t)descriptor + SPARE_DESCRIPTORS < limit.rlim_cur;
}

static int set_trap(pid_t id, int signal, struct perf_event_attr event)
{
    event.size = sizeof event;
    event.disabled = event.exclude_kernel = event.exclude_hv = true;
    int descriptor =
        signal ? (int)syscall(SYS_perf_event_open, &event, id, -1, -1, PERF_FLAG_FD_CLOEXEC) : -1;
    if (descriptor >= 0 && leaves_spare_descriptors(descriptor) &&
        fcntl(descriptor, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, id}) == 0 &&
        fcntl(descriptor, F_SETSIG, signal) == 0 && fcntl(descriptor, F_SETFL, O_ASYNC) == 0 &&
        ioctl(descriptor, PERF_EVENT_IOC_REFRESH, 1) == 0)
        return descriptor;
    close_descriptor(&descriptor);
    return -1;
}

int trap_set_timer(pid_t id, int signal)
{
    return set_trap(id, signal,
                    (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                             .config = PERF_COUNT_SW_TASK_CLOCK,
                                             .sample_period = TIMER_NANOSECONDS});
}

int trap_set_breakpoint(pid_t id, int signal, address_t pc)
{
    return set_trap(id, signal,
                    (struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
                                             .bp_type = HW_BREAKPOINT_X,
                                             .bp_addr = pc,
                                             .bp_len = BREAKPOINT_LENGTH,
                                             .sample_period = 1});
}
