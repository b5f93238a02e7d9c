#include "target/threads.h"
#include "target/internal.h"
#include "target/modules/module.h"
#include "target/process/thread_status.h"
#include "target/regions.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

/* Indexes in the kernel's user_regs_struct and user_pt_regs. */
enum {
    X86_64_FP = 4,
    X86_64_RESULT = 10,
    X86_64_RCX = 11, /* where `syscall` leaves its return address */
    X86_64_CALL = 15,
    X86_64_PC = 16,
    X86_64_CS = 17,
    X86_64_SP = 19,
    X86_64_FS_BASE = 21,
    X86_64_COUNT = 27,
    AARCH64_CALL = 8,
    AARCH64_FP = 29,
    AARCH64_LINK = 30,
    AARCH64_SP = 31,
    AARCH64_PC = 32,
    AARCH64_COUNT = 34,
};

/* The kernel's PID_MAX_LIMIT. */
enum {
    LARGEST_THREAD_ID = 1 << 22
};

/* The kernel's own results for a call that it will restart: ERESTARTSYS to ERESTART_RESTARTBLOCK.
 */
enum {
    FIRST_RESTART_CODE = 512,
    LAST_RESTART_CODE = 516,
};

#define AARCH64_FUTEX 98
#define AARCH64_SVC UINT32_C(0xd4000001)

static const size_t x86_64_arguments[SYSTEM_CALL_ARGUMENTS] = {14, 13, 12, 7, 9, 8};

size_t register_count(unsigned machine)
{
    return machine == EM_X86_64 ? X86_64_COUNT : AARCH64_COUNT;
}

void thread_set_sleeping(struct native_thread *thread, unsigned machine,
                         const struct thread_status *status)
{
    bool is_x86 = machine == EM_X86_64;
    thread->call_number = status->call.number;
    thread->sleep_count = status->activity == THREAD_ASLEEP ? status->switches : 0;
    if (status->activity != THREAD_RUNNING && status->call.number >= 0)
        thread->activity = NATIVE_IN_CALL;
    else
        thread->activity = status->activity == THREAD_ASLEEP ? NATIVE_IN_KERNEL : NATIVE_RUNNING;
    for (size_t index = 0; index < SYSTEM_CALL_ARGUMENTS; index++)
        thread->registers[is_x86 ? x86_64_arguments[index] : index] = status->call.arguments[index];
    thread->pc = thread->registers[is_x86 ? X86_64_PC : AARCH64_PC] = status->pc;
    thread->sp = thread->registers[is_x86 ? X86_64_SP : AARCH64_SP] = status->sp;
    if (is_x86)
        thread->registers[X86_64_FS_BASE] = thread->thread_pointer;
}

void thread_set_recovered(struct native_thread *thread, unsigned machine,
                          struct recovered_registers recovered)
{
    thread->registers[machine == EM_X86_64 ? X86_64_FP : AARCH64_FP] = recovered.frame_pointer;
    if (machine == EM_AARCH64)
        thread->registers[AARCH64_LINK] = recovered.link;
}

void thread_set_registers(struct native_thread *thread, unsigned machine, const void *registers)
{
    memcpy(thread->registers, registers, register_count(machine) * sizeof(uint64_t));
    bool is_x86 = machine == EM_X86_64;
    /* A snapshot has zeros in these places for a thread that was left asleep. */
    size_t first = is_x86 ? X86_64_CS : SYSTEM_CALL_ARGUMENTS;
    size_t end = is_x86 ? X86_64_CS + 1 : AARCH64_FP;
    thread->has_registers =
        !bytes_are_zero((uint8_t *)(thread->registers + first), (end - first) * sizeof(uint64_t));
    thread->pc = thread->registers[is_x86 ? X86_64_PC : AARCH64_PC];
    thread->sp = thread->registers[is_x86 ? X86_64_SP : AARCH64_SP];
    if (is_x86)
        thread->thread_pointer = thread->registers[X86_64_FS_BASE];
}

void thread_get_arguments(const struct native_thread *thread, unsigned machine,
                          uint64_t arguments[static SYSTEM_CALL_ARGUMENTS])
{
    for (size_t index = 0; index < SYSTEM_CALL_ARGUMENTS; index++)
        arguments[index] =
            thread->registers[machine == EM_X86_64 ? x86_64_arguments[index] : index];
}

static bool is_cut_short(uint64_t result)
{
    return -result == EINTR || (-result >= FIRST_RESTART_CODE && -result <= LAST_RESTART_CODE);
}

static bool is_svc(struct target *target, address_t address)
{
    uint32_t instruction = 0;
    return target_read(target, address, &instruction, sizeof instruction) &&
           instruction == AARCH64_SVC;
}

enum native_activity thread_get_activity(const struct native_thread *thread, struct target *target,
                                         int64_t *call_number)
{
    const uint64_t *registers = thread->registers;
    *call_number = thread->activity == NATIVE_UNDECIDED ? UNKNOWN_CALL : thread->call_number;
    if (thread->activity != NATIVE_UNDECIDED)
        return thread->activity;
    if (!thread->has_registers)
        return NATIVE_IN_CALL; /* a snapshot of format 1 says no more of a sleeping thread */
    if (target->machine == EM_X86_64) {
        *call_number = (int64_t)registers[X86_64_CALL];
        if (*call_number >= 0 && is_cut_short(registers[X86_64_RESULT]))
            return NATIVE_IN_CALL;
        return registers[X86_64_RCX] == thread->pc ? NATIVE_LEAVING_CALL : NATIVE_RUNNING;
    }
    /* Here the kernel has already moved the thread back to a call that it will restart. */
    *call_number = (int64_t)registers[AARCH64_CALL];
    if (is_svc(target, thread->pc - sizeof AARCH64_SVC)) {
        /* qemu leaves a thread after the instruction, with its first argument still in place. */
        bool is_in_futex = *call_number == AARCH64_FUTEX && (int64_t)registers[0] > INT32_MAX;
        return is_in_futex || is_cut_short(registers[0]) ? NATIVE_IN_CALL : NATIVE_LEAVING_CALL;
    }
    return is_svc(target, thread->pc) ? NATIVE_IN_CALL : NATIVE_RUNNING;
}

bool target_thread_cpu(const struct target *target, const struct native_thread *thread,
                       uint64_t *microseconds)
{
    if (target->live_thread) {
        *microseconds = thread_cpu_microseconds(thread->outer_id);
        return *microseconds != UINT64_MAX;
    }
    /* In the kernel's cores the leader has the time of the whole process. */
    bool is_total = target->is_kernel_core && thread->id == target->description.pid &&
                    target->threads.count > 1;
    *microseconds = thread->saved_cpu_time;
    return (*microseconds || target->is_kernel_core) && !is_total;
}

/* A handler such as faulthandler's raises the signal again, as abort() raises its own. */
bool signal_is_crash(int signal, int code)
{
    return (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
            signal == SIGABRT) &&
           (code > 0 || code == SI_TKILL);
}

size_t target_thread_count(const struct target *target)
{
    return target->threads.count;
}

const struct native_thread *target_thread(const struct target *target, size_t index)
{
    return index < target->threads.count ? &target->threads.items[index] : NULL;
}

/* A thread that the C library started has its descriptor at the top of its stack. */
static const struct native_thread *find_by_stack(const struct target *target, uint64_t pthread)
{
    const struct region *region = target_region_at(target, pthread);
    const struct native_thread *found = NULL;
    vector_for_each (thread, &target->threads) {
        if (region && region->start <= thread->sp && thread->sp < pthread &&
            (!found || thread->sp > found->sp))
            found = thread;
    }
    return found && !found->thread_pointer ? found : NULL;
}

/* From 2.34 glibc describes the id's field for debuggers in three words: bits, count and offset. */
static bool read_published_id_offset(struct target *target, uint32_t *offset)
{
    vector_for_each (module, &target->modules) {
        address_t address = 0;
        if (strcmp(basename(module_path(*module)), "libc.so.6") == 0)
            return module_find_export(*module, "_thread_db_pthread_tid", &address) &&
                   target_read(target, address + 2 * sizeof *offset, offset, sizeof *offset);
    }
    return false;
}

/* Returns the id in a thread's descriptor, which is 0 after the thread's end or a fork. */
static pid_t read_recorded_id(struct target *target, uint64_t pthread)
{
    /* musl's three layouts come first, because glibc has no small number in those places. */
    uint32_t offsets[] = {32, 48, 56, target->machine == EM_X86_64 ? 720 : 208};
    size_t count = read_published_id_offset(target, offsets) ? 1 : COUNT_OF(offsets);
    for (size_t index = 0; index < count; index++) {
        pid_t id = 0;
        if (target_read(target, pthread + offsets[index], &id, sizeof id) && id > 0 &&
            id <= LARGEST_THREAD_ID)
            return id;
    }
    return 0;
}

bool target_is_pthread(const struct target *target, address_t thread_pointer, uint64_t pthread)
{
    /* On x86-64 the thread pointer is the descriptor's address; on aarch64 it is its end. */
    uint64_t reach = target->machine == EM_X86_64 ? 0 : SMALLEST_PAGE;
    return thread_pointer && thread_pointer - pthread <= reach;
}

const struct native_thread *target_find_pthread(struct target *target, uint64_t pthread)
{
    bool all_have_pointers = true;
    vector_for_each (thread, &target->threads) {
        if (target_is_pthread(target, thread->thread_pointer, pthread))
            return thread;
        all_have_pointers &= thread->thread_pointer != 0;
    }
    pid_t id = all_have_pointers ? 0 : read_recorded_id(target, pthread);
    if (!id)
        return NULL;
    vector_for_each (thread, &target->threads)
        if (thread->id == id && !thread->thread_pointer)
            return thread;
    /* gcore records a container's threads under their ids outside it. */
    return find_by_stack(target, pthread);
}
