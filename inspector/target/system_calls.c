#include "target/system_calls.h"

#include "target/internal.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/wait.h>

enum {
    ABSENT = -100,
    LARGEST_ERROR = 4095,
    NO_TIMEOUT = 0, /* the first argument is never the timeout */
};

/* The calls that block. Numbers are from the kernel's syscall_64.tbl and asm-generic/unistd.h. */
static const struct call_definition {
    const char *name;
    int16_t x86_64;
    int16_t aarch64;
    enum call_kind kind;
    int8_t timeout; /* the argument that points to it; if negative, the one that is milliseconds */
} definitions[] = {
    {"futex", 202, 98, CALL_FUTEX, 3},
    {"read", 0, 63, CALL_READ, NO_TIMEOUT},
    {"readv", 19, 65, CALL_READ, NO_TIMEOUT},
    {"pread64", 17, 67, CALL_READ, NO_TIMEOUT},
    {"preadv", 295, 69, CALL_READ, NO_TIMEOUT},
    {"recvfrom", 45, 207, CALL_READ, NO_TIMEOUT},
    {"recvmsg", 47, 212, CALL_READ, NO_TIMEOUT},
    {"recvmmsg", 299, 243, CALL_READ, 4},
    {"write", 1, 64, CALL_WRITE, NO_TIMEOUT},
    {"writev", 20, 66, CALL_WRITE, NO_TIMEOUT},
    {"pwrite64", 18, 68, CALL_WRITE, NO_TIMEOUT},
    {"pwritev", 296, 70, CALL_WRITE, NO_TIMEOUT},
    {"sendto", 44, 206, CALL_WRITE, NO_TIMEOUT},
    {"sendmsg", 46, 211, CALL_WRITE, NO_TIMEOUT},
    {"sendmmsg", 307, 269, CALL_WRITE, NO_TIMEOUT},
    {"sendfile", 40, 71, CALL_WRITE, NO_TIMEOUT},
    {"accept", 43, 202, CALL_DESCRIPTOR, NO_TIMEOUT},
    {"accept4", 288, 242, CALL_DESCRIPTOR, NO_TIMEOUT},
    {"connect", 42, 203, CALL_DESCRIPTOR, NO_TIMEOUT},
    {"close", 3, 57, CALL_DESCRIPTOR, NO_TIMEOUT},
    {"ioctl", 16, 29, CALL_DESCRIPTOR, NO_TIMEOUT},
    {"fsync", 74, 82, CALL_DESCRIPTOR, NO_TIMEOUT},
    {"fdatasync", 75, 83, CALL_DESCRIPTOR, NO_TIMEOUT},
    {"getdents64", 217, 61, CALL_DESCRIPTOR, NO_TIMEOUT},
    {"splice", 275, 76, CALL_DESCRIPTOR, NO_TIMEOUT},
    {"flock", 73, 32, CALL_FILE_LOCK, NO_TIMEOUT},
    {"fcntl", 72, 25, CALL_FILE_LOCK, NO_TIMEOUT},
    {"poll", 7, ABSENT, CALL_POLL, -2},
    {"ppoll", 271, 73, CALL_POLL, 2},
    {"select", 23, ABSENT, CALL_SELECT, 4},
    {"pselect6", 270, 72, CALL_SELECT, 4},
    {"epoll_wait", 232, ABSENT, CALL_OTHER, -3},
    {"epoll_pwait", 281, 22, CALL_OTHER, -3},
    {"epoll_pwait2", 441, 441, CALL_OTHER, 3},
    {"io_uring_enter", 426, 426, CALL_OTHER, NO_TIMEOUT},
    {"io_getevents", 208, 4, CALL_OTHER, 4},
    {"nanosleep", 35, 101, CALL_SLEEP, NO_TIMEOUT},
    {"clock_nanosleep", 230, 115, CALL_SLEEP, NO_TIMEOUT},
    {"wait4", 61, 260, CALL_CHILD, NO_TIMEOUT},
    {"waitid", 247, 95, CALL_CHILD, NO_TIMEOUT},
    {"open", 2, ABSENT, CALL_OPEN, NO_TIMEOUT},
    {"stat", 4, ABSENT, CALL_OPEN, NO_TIMEOUT},
    {"lstat", 6, ABSENT, CALL_OPEN, NO_TIMEOUT},
    {"openat", 257, 56, CALL_OPEN, NO_TIMEOUT},
    {"newfstatat", 262, 79, CALL_OPEN, NO_TIMEOUT},
    {"statx", 332, 291, CALL_OPEN, NO_TIMEOUT},
    {"pause", 34, ABSENT, CALL_OTHER, NO_TIMEOUT},
    {"rt_sigsuspend", 130, 133, CALL_OTHER, NO_TIMEOUT},
    {"rt_sigtimedwait", 128, 137, CALL_OTHER, 2},
    {"semop", 65, 193, CALL_OTHER, NO_TIMEOUT},
    {"semtimedop", 220, 192, CALL_OTHER, 3},
    {"msgsnd", 69, 189, CALL_OTHER, NO_TIMEOUT},
    {"msgrcv", 70, 188, CALL_OTHER, NO_TIMEOUT},
    {"mq_timedsend", 242, 182, CALL_OTHER, 4},
    {"mq_timedreceive", 243, 183, CALL_OTHER, 4},
    {"getrandom", 318, 278, CALL_OTHER, NO_TIMEOUT},
    {"vfork", 58, ABSENT, CALL_OTHER, NO_TIMEOUT},
    {"clone", 56, 220, CALL_OTHER, NO_TIMEOUT},
    {"clone3", 435, 435, CALL_OTHER, NO_TIMEOUT},
    {"restart_syscall", 219, 128, CALL_OTHER, NO_TIMEOUT},
};

static const struct call_definition *find_definition(unsigned machine, int64_t number)
{
    for (size_t i = 0; i < COUNT_OF(definitions); i++) {
        if (number == (machine == EM_X86_64 ? definitions[i].x86_64 : definitions[i].aarch64))
            return &definitions[i];
    }
    return NULL;
}

static bool is_futex_wait(const uint64_t *arguments)
{
    uint32_t operation = (uint32_t)arguments[1] & FUTEX_CMD_MASK;
    return arguments[0] >= SMALLEST_PAGE && arguments[0] % sizeof(uint32_t) == 0 &&
           (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
}

/* A stop turns a call with a relative timeout into restart_syscall(), and keeps its arguments. */
static const struct call_definition *identify(unsigned machine, int64_t number,
                                              const uint64_t *arguments)
{
    const struct call_definition *futex = &definitions[0];
    const struct call_definition *restart = &definitions[COUNT_OF(definitions) - 1];
    const struct call_definition *found = find_definition(machine, number);
    bool is_lost = number == UNKNOWN_CALL || found == restart;
    /* Python's own waits are private, and no other call has such a flag in that argument. */
    return is_lost && is_futex_wait(arguments) && arguments[1] & FUTEX_PRIVATE_FLAG ? futex : found;
}

static pid_t awaited_child(const struct blocked_call *call)
{
    pid_t first = (pid_t)call->arguments[0];
    if (strcmp(call->name, "waitid") == 0)
        return first == P_PID ? (pid_t)call->arguments[1] : 0;
    return first > 0 ? first : 0;
}

struct blocked_call target_thread_call(struct target *target, const struct native_thread *thread)
{
    int64_t number = UNKNOWN_CALL;
    struct blocked_call call = {.activity = thread_get_activity(thread, target, &number)};
    if (call.activity != NATIVE_IN_CALL && call.activity != NATIVE_LEAVING_CALL)
        return call;
    uint64_t *arguments = call.arguments;
    thread_get_arguments(thread, target->machine, arguments);
    const struct call_definition *definition = identify(target->machine, number, arguments);
    call.kind = definition ? definition->kind : CALL_OTHER;
    if (!definition)
        return call;
    call.name = definition->name;
    call.has_timeout = definition->timeout < 0
                           ? (int32_t)arguments[-definition->timeout] >= 0
                           : definition->timeout != NO_TIMEOUT && arguments[definition->timeout];
    /* On aarch64 a call's result replaces its first argument. */
    bool lacks_first = target->machine == EM_AARCH64 && -arguments[0] - 1 < LARGEST_ERROR &&
                       call.kind != CALL_SLEEP && call.kind != CALL_CHILD && call.kind != CALL_OPEN;
    if (lacks_first || (call.kind == CALL_FUTEX && !is_futex_wait(arguments)))
        call.kind = CALL_OTHER;
    else if (call.kind == CALL_SELECT && !(uint32_t)arguments[0] && call.has_timeout)
        call.kind = CALL_SLEEP; /* time.sleep() before 3.11 */
    else if (call.kind == CALL_OPEN)
        call.path =
            arguments[definition->aarch64 != ABSENT]; /* the newer calls start at a folder */
    else if (call.kind == CALL_CHILD)
        call.child = awaited_child(&call);
    return call;
}
