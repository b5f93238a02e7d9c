/* Explains why a process cannot be read, since the kernel gives one errno for many reasons. */
#include "target/internal.h"

#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/stat.h>

static bool has_ptrace_capability(void)
{
    SCOPED_TEXT(status);
    return process_read_file(getpid(), "status", &status) &&
           status_number(&status, "CapEff", 16) >> CAP_SYS_PTRACE & 1;
}

static long yama_scope(void)
{
    SCOPED_TEXT(setting);
    return file_read("/proc/sys/kernel/yama/ptrace_scope", &setting)
               ? strtol(text_string(&setting), NULL, 10)
               : 0;
}

static bool refuse_traced(const char *name, pid_t tracer)
{
    SCOPED_TEXT(command);
    process_read_file(tracer, "comm", &command);
    return fail(ERROR_SYSTEM,
                "%s is already traced by process %d (%.*s); detach that tracer, or if it is GDB, "
                "use the obhead commands inside it",
                name, tracer, (int)strcspn(text_string(&command), "\n"), text_string(&command));
}

/* The kernel makes root the owner of the /proc files of a process that may not be dumped. */
static bool is_undumpable(pid_t thread)
{
    struct stat status;
    return stat(proc_path(thread, "auxv").text, &status) == 0 && status.st_uid != getuid();
}

static bool refuse_permission(const char *name, pid_t thread, const struct text *status)
{
    bool is_privileged = has_ptrace_capability();
    uid_t owner = (uid_t)status_number(status, "Uid", 10);
    pid_t tracer = (pid_t)status_number(status, "TracerPid", 10);
    long scope = yama_scope();
    if (!is_privileged && owner != getuid())
        return fail(ERROR_SYSTEM,
                    "%s belongs to another user (uid %u); run obhead as that user, or with sudo "
                    "(in a container, with --cap-add SYS_PTRACE)",
                    name, owner);
    if (tracer)
        return refuse_traced(name, tracer);
    if (scope >= 3)
        return fail(ERROR_SYSTEM,
                    "Yama forbids anyone to read %s (kernel.yama.ptrace_scope is 3); use a core "
                    "of it instead",
                    name);
    if (!is_privileged && scope > 0)
        return fail(ERROR_SYSTEM,
                    "Yama forbids reading %s (kernel.yama.ptrace_scope is %ld); run obhead with "
                    "sudo (in a container, with --cap-add SYS_PTRACE), or set that sysctl to 0",
                    name, scope);
    if (!is_privileged && is_undumpable(thread))
        return fail(ERROR_SYSTEM,
                    "%s is not dumpable, because it changed its user or asked not to be; run "
                    "obhead with sudo",
                    name);
    return fail(ERROR_SYSTEM,
                "no permission to read %s: it has privileges that we lack, or a security policy "
                "(seccomp, SELinux, AppArmor) forbids ptrace; run obhead with sudo (in a "
                "container, with --cap-add SYS_PTRACE)",
                name);
}

bool process_refused(const struct target *target, pid_t thread, int error_number)
{
    const char *name = target->description.name;
    SCOPED_TEXT(status);
    bool exists = process_read_file(thread, "status", &status);
    if (exists && *status_field(&status, "State") == 'Z')
        return fail(ERROR_NOT_FOUND,
                    "%s has exited (it is a zombie), and its memory is gone; use a core of it "
                    "instead",
                    name);
    if (!exists || error_number == ESRCH)
        return fail(ERROR_NOT_FOUND, "%s has exited; use a core of it instead", name);
    /* A thread that calls execve() takes over the leader's id, whose files are gone meanwhile. */
    if (error_number == ENOENT)
        return fail(ERROR_NOT_FOUND, "%s has just started another program; try again", name);
    if (target->description.pid == getpid())
        return fail(ERROR_USAGE, "%s is this very process; name another", name);
    if (error_number == EPERM || error_number == EACCES)
        return refuse_permission(name, thread, &status);
    return fail(ERROR_SYSTEM, "cannot read %s: %s; use a core of it instead", name,
                strerror(error_number));
}
