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

/* Resumes a process that is paused. Takes NULL. */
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

static inline bool window_covers(const struct window *window, address_t address, uint64_t size)
{
    uint64_t offset = address - window->start;
    return offset < window->size && size <= window->size - offset;
}

/*
 * A window that covers at least [address, address + size), and as much around it as is free to
 * give. It is valid until the target is read anew, forgotten or destroyed. Fails with
 * ERROR_MISSING. `size` may be any number read from a damaged target: no memory is set aside for
 * bytes that are not there. Several threads may call this at once.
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

/*
 * All that a core or a capture holds in its file, in order of address, for sweeps and guesses. A
 * buffer that a capture left out reads as zeros here, until target_window() has been asked for it.
 */
struct windows {
    const struct window *items;
    size_t count;
};

struct windows target_extents(const struct target *target);

/* Whether the process had this address mapped, saved or not: a wild pointer has not. */
bool target_maps(struct target *target, address_t address);

/* Fails with ERROR_MISSING once a read has found that the process is gone. */
MUST_CHECK bool target_check_still_there(const struct target *target);

/* Whether the process is paused: its moment is read in place, and not from a copy. */
bool target_is_paused(const struct target *target);

/* Drops all memory read so far, because the target has run. */
void target_forget(struct target *target);

/*
 * For work on a whole heap: from then on windows are as a core's, large and at no cost. The memory
 * of a process or a host is copied to an unnamed file for that. In a moment that is read in place,
 * this fails with ERROR_CANCELLED, and the next moment is a copy; see moment.h.
 */
MUST_CHECK bool target_capture(struct target *target);
