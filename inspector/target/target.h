/* The bytes of another process: running, dumped, or read for us by a debugger. */
#pragma once

#include "base/progress.h"
#include "obhead/debugger.h"

#include <sys/types.h>

struct target;

enum target_kind {
    TARGET_PROCESS,
    TARGET_CORE,
    TARGET_HOST,
};

/* Each may be NULL. The strings are copied; `progress` must outlive the target. */
struct target_options {
    const char *executable;
    const char *sysroot;
    const struct progress *progress;
};

/* Opening a process does not pause it. */
struct target *target_open_process(pid_t pid, const struct target_options *options);
struct target *target_open_core(const char *path, const struct target_options *options);
struct target *target_open_host(const struct obhead_host *host,
                                const struct obhead_inferior *inferior,
                                const struct target_options *options);

/* Resumes the target if it is paused. Takes NULL. */
void target_destroy(struct target *target);

struct target_description {
    enum target_kind kind;
    const char *name;         /* for messages: "process 4711", "core.4711" */
    const char *architecture; /* "x86-64" */
    pid_t pid;                /* 0 if unknown */
    int fatal_signal;         /* 0 unless a signal made the core */
    address_t fault_address;  /* what the faulting instruction touched, for SIGSEGV and SIGBUS */
    bool has_fault_address;
    bool truncated;
};

const struct target_description *target_describe(const struct target *target);
const struct progress *target_progress(const struct target *target);

/* Target memory that lies side by side in ours. */
struct window {
    address_t start;
    uint64_t size;
    const uint8_t *bytes;
};

/*
 * A window that covers at least [address, address + size), and as much around it as is free to
 * give. It is valid until the target is paused, forgotten or destroyed. Fails with ERROR_MISSING.
 * `size` may be any number read from a damaged target: no memory is set aside for bytes that are
 * not there. Several threads may call this at once.
 */
MUST_CHECK bool target_window(struct target *target, address_t address, uint64_t size,
                              struct window *window);

/* The same, into the caller's buffer. */
MUST_CHECK bool target_read(struct target *target, address_t address, void *buffer, size_t size);

/*
 * The first address in [start, end) that is worth scanning for pointers, or `end`. It skips the
 * pages that a core or a capture holds as holes of its file, since reading a hole costs memory.
 */
address_t target_skip_untouched(struct target *target, address_t start, address_t end);

/* Whether the process had this address mapped, saved or not: a wild pointer has not. */
bool target_maps(struct target *target, address_t address);

/* Fails with ERROR_MISSING once a read has found that the process is gone. */
MUST_CHECK bool target_check_still_there(const struct target *target);

/* Stops every thread of a process and drops what was read before. Other targets need nothing. */
MUST_CHECK bool target_pause(struct target *target);
void target_resume(struct target *target);
bool target_is_paused(const struct target *target);

/* Drops all memory read so far, because the target has run. */
void target_forget(struct target *target);

/*
 * For work on a whole heap. Copies the memory of a process or a host to an unnamed file, resumes
 * the process, and from then on gives windows as a core does: large, and at no cost. A pause that
 * is in force is used, so earlier windows stay valid and agree with the copy. Until the target is
 * resumed or forgotten it counts as paused. A core needs nothing.
 */
MUST_CHECK bool target_capture(struct target *target);
