/* Opens a local process, and reads its identity, mappings and threads from /proc. */
#include "target/fault.h"
#include "target/process/pages.h"
#include "target/process/smaps.h"
#include "target/process/thread_status.h"
#include "target/regions.h"
#include "target/threads.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static size_t read_register_set(pid_t id, uintptr_t type, void *buffer, size_t size)
{
    struct iovec vector = {buffer, size};
    return ptrace(PTRACE_GETREGSET, id, type, &vector) == 0 ? vector.iov_len : 0;
}

/*
 * Only a stop gives a thread's registers. But glibc tells the kernel of a list that lies in the
 * thread's descriptor, whose first and third words point to itself on x86-64.
 */
static address_t find_thread_pointer(struct target *target, pid_t id)
{
    address_t list = 0;
    size_t size = 0;
    uint64_t words[128];
    if (target->machine != EM_X86_64 || syscall(SYS_get_robust_list, id, &list, &size) != 0 ||
        target->fetch(target, list - sizeof words, words, sizeof words) != sizeof words)
        return 0;
    for (size_t index = COUNT_OF(words) - 2; index--;) {
        address_t address = list - sizeof words + index * sizeof *words;
        if (words[index] == address && words[index + 2] == address)
            return address;
    }
    return 0;
}

bool process_add_thread(struct target *target, pid_t id, const struct thread_status *status)
{
    struct native_thread thread = {.id = status->inner_id, .outer_id = id};
    uint64_t registers[NATIVE_THREAD_REGISTERS] = {0};
    if (!read_register_set(id, NT_PRSTATUS, registers, sizeof registers)) {
        thread.thread_pointer = find_thread_pointer(target, id);
        thread_set_sleeping(&thread, target->machine, status);
        return vector_push(&target->threads, thread);
    }
    thread_set_registers(&thread, target->machine, registers);
    /* A trap may have caught the thread at the end of the call in which it was found asleep. */
    if (status->activity == THREAD_ASLEEP && status->call.number >= 0 && status->pc == thread.pc) {
        thread.activity = NATIVE_IN_CALL;
        thread.call_number = status->call.number;
    }
    siginfo_t stop;
    thread.crashed = ptrace(PTRACE_GETSIGINFO, id, NULL, &stop) == 0 &&
                     signal_is_crash(stop.si_signo, stop.si_code);
    if (thread.crashed && signal_has_address(stop.si_signo, stop.si_code)) {
        target->description.has_fault_address = true;
        target->description.fault_address = (uintptr_t)stop.si_addr;
    }
    thread.float_size =
        read_register_set(id, NT_PRFPREG, thread.float_registers, sizeof thread.float_registers);
    if (target->machine == EM_AARCH64)
        read_register_set(id, NT_ARM_TLS, &thread.thread_pointer, sizeof(address_t));
    return vector_push(&target->threads, thread);
}

static bool skip_dead_thread(void *context, pid_t thread)
{
    SCOPED_TEXT(status);
    if (!process_read_file(thread, "status", &status) || status_is_dead(&status))
        return true;
    *(pid_t *)context = thread;
    return false;
}

/* Returns the id of a thread that has not exited, or 0. */
static pid_t find_live_thread(pid_t pid)
{
    pid_t thread = 0;
    process_each_thread(pid, skip_dead_thread, &thread);
    return thread;
}

/* execve() invalidates all that is known of a process, and writes a new auxiliary vector. */
bool process_runs_the_same_program(const struct target *target, pid_t thread)
{
    SCOPED_TEXT(vector);
    return !process_read_file(thread, "auxv", &vector) ||
           (vector.length == target->auxiliary_vector.size &&
            memcmp(text_string(&vector), target->auxiliary_vector.bytes, vector.length) == 0) ||
           fail(ERROR_NOT_FOUND, "%s has just started another program; try again",
                target->description.name);
}

static bool load_regions(struct target *target)
{
    SCOPED_TEXT(maps);
    if (!process_read_file(target->live_thread, "maps", &maps) || !maps.length) {
        pid_t thread = find_live_thread(target->description.pid);
        if (!thread || !process_read_file(thread, "maps", &maps))
            return process_refused(target, target->live_thread, thread ? errno : ESRCH);
        target->live_thread = thread;
    }
    target->has_exited = !maps.length;
    if (target->has_exited)
        return process_refused(target, target->live_thread, ESRCH);
    return (pages_open(target) || process_refused(target, target->live_thread, errno)) &&
           process_runs_the_same_program(target, target->live_thread) &&
           target_parse_maps(target, text_string(&maps)) && target_find_modules_in_regions(target);
}

bool process_refresh(struct target *target)
{
    target_drop_memory(target);
    return load_regions(target);
}

bool process_mark_undumped(struct target *target)
{
    CLEANUP(vector_free) smaps_list entries = {0};
    if (!smaps_read(target->live_thread, &entries))
        return errno == ENOMEM ? fail_no_memory()
                               : process_refused(target, target->live_thread, errno);
    vector_for_each (entry, &entries) {
        struct region *region = (struct region *)target_region_at(target, entry->start);
        if (region && entry->is_undumped)
            region->is_undumped = true;
    }
    return true;
}

static bool is_shared_with_us(pid_t thread, const char *name)
{
    char own[32];
    struct stat ours;
    struct stat theirs;
    snprintf(own, sizeof own, "/proc/self/%s", name);
    return stat(own, &ours) != 0 || (stat(proc_path(thread, "%s", name).text, &theirs) == 0 &&
                                     ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino);
}

static bool refuse_unlisted(pid_t pid)
{
    if (access("/proc/self", F_OK) != 0)
        return fail(ERROR_SYSTEM, "cannot read process %d: /proc is not mounted; mount it", pid);
    return fail(
        ERROR_NOT_FOUND,
        "there is no process %d; check the id with `ps`, outside any container that hides it", pid);
}

static bool load_identity(struct target *target, pid_t pid)
{
    SCOPED_TEXT(status);
    if (!process_read_file(pid, "status", &status))
        return refuse_unlisted(pid);
    /* The id of any thread will do. */
    target->description.pid = (pid_t)status_number(&status, "Tgid", 10);
    target->description.name = arena_printf(&target->arena, "process %d", target->description.pid);
    target->own_pid = status_innermost_id(&status, "NStgid", target->description.pid);
    target->live_thread = status_is_dead(&status) ? find_live_thread(pid) : pid;
    if (!target->description.name)
        return false;
    if (!target->live_thread)
        return process_refused(target, pid, ESRCH);
    if (!*status_field(&status, "VmSize") && !status_is_dead(&status))
        return fail(ERROR_UNSUPPORTED,
                    "process %d has no memory: it is a kernel thread, or is exiting; name a "
                    "running Python process",
                    pid);
    if (is_shared_with_us(target->live_thread, "ns/mnt") &&
        is_shared_with_us(target->live_thread, "root"))
        return true;
    target->root = arena_printf(&target->arena, "/proc/%d/root", target->live_thread);
    return target->root != NULL;
}

static bool load_auxiliary_vector(struct target *target)
{
    SCOPED_TEXT(vector);
    if (!process_read_file(target->live_thread, "auxv", &vector))
        return process_refused(target, target->live_thread, errno);
    target->auxiliary_vector =
        (struct mapped_file){(uint8_t *)text_keep(&vector, &target->arena), vector.length};
    return target->auxiliary_vector.bytes != NULL;
}

/* The first read also shows whether we may read at all. */
static bool load_architecture(struct target *target)
{
    const char *name = target->description.name;
    if (!target->modules.count)
        return fail(ERROR_UNSUPPORTED, "%s has loaded no program yet; try again", name);
    errno = 0;
    struct mapped_file page = module_first_page(target->modules.items[0]);
    if (!page.bytes)
        return process_refused(target, target->live_thread, errno);
    Elf64_Ehdr header;
    return elf_read_header(&page, name, &header) && target_set_machine(target, &header);
}

bool process_load(struct target *target, pid_t pid)
{
    target->fetch = pages_fetch;
    target->refresh = process_refresh;
    return load_identity(target, pid) && load_auxiliary_vector(target) && load_regions(target) &&
           load_architecture(target);
}
