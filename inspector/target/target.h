/* Opens a process, a core or a debugger's inferior, and reads its memory. */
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

/* Each field may be NULL. The strings are copied; `progress` must outlive the target. */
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

/* A range of target memory that is contiguous in our own address space. */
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
 * Finds a window that covers [address, address + size), and as much around it as costs nothing.
 * The window is valid until the target is read anew, forgotten or destroyed. Fails with
 * ERROR_MISSING. `size` may be any number read from a damaged target: no memory is allocated for
 * bytes that are not there. Several threads may call this at once.
 */
MUST_CHECK bool target_window(struct target *target, address_t address, uint64_t size,
                              struct window *window);

/* Copies target memory into the buffer. Fails as target_window() does. */
MUST_CHECK bool target_read(struct target *target, address_t address, void *buffer, size_t size);

/*
 * Returns the first address in [start, end) that is worth scanning for pointers, or `end`. Pages
 * that are holes in the file of a core or a capture are skipped, since reading a hole costs memory.
 */
address_t target_skip_untouched(struct target *target, address_t start, address_t end);

/*
 * All that a core or a capture holds in its file, in order of address, for linear searches. A
 * buffer that a capture left out reads as zeros here, until target_window() has been asked for it.
 */
struct windows {
    const struct window *items;
    size_t count;
};

struct windows target_extents(const struct target *target);

/* Whether the process had this address mapped, saved or not: false for a wild pointer. */
bool target_maps(struct target *target, address_t address);

/* Fails with ERROR_MISSING once a read has found that the process is gone. */
MUST_CHECK bool target_check_still_there(const struct target *target);

/* Whether the process is paused: its moment is read in place, and not from a copy. */
bool target_is_paused(const struct target *target);

/* Drops all memory read so far, because the target has run. */
void target_forget(struct target *target);

/*
 * Copies the memory of a process or a host to an unnamed file, for work on a whole heap. Its
 * windows are then as large and as cheap as a core's. In a moment that is read in place,
 * this fails with ERROR_CANCELLED, and the next moment is a copy; see moment.h.
 */
MUST_CHECK bool target_capture(struct target *target);
