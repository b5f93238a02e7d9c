/*
 * For a debugger that controls a process itself. A session that is created with its callbacks reads
 * through them, and keeps what it learns. obhead_message() explains a false result.
 */
#pragma once

#include "obhead/objects.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A file that a debugger has loaded. */
struct obhead_module {
    const char *path;
    const char *debug_path; /* its separate debug file, or NULL */
    uint64_t start;         /* where its first loadable segment lies */
    bool is_executable;
};

/* The debugger's process or core. The struct is copied; keep its files until
 * obhead_session_reset(). */
struct obhead_inferior {
    const struct obhead_module *modules;
    size_t module_count;
    const char *core_path; /* or NULL */
    const char *maps;      /* a remote process's /proc/PID/maps, or NULL */
    int local_pid;         /* if the process runs on this machine, else 0 */
};

struct obhead_native_frame {
    uint64_t instruction; /* an address within the current instruction; in a caller, the call */
    uint64_t stack_pointer;
};

/* The debugger's selected thread and C frame. */
struct obhead_position {
    int thread_id;
    /* The frames from the innermost to the selected one, without inlined frames before that. */
    const struct obhead_native_frame *frames;
    size_t frame_count;
    int fatal_signal; /* that a live process has stopped at, such as SIGSEGV; or 0 */
    int signalled_thread_id;
    uint64_t thread_pointer; /* fs_base or tpidr, for a thread that is not local; or 0 */
};

enum {
    OBHEAD_REASON_SIZE = 1024
};

/*
 * A debugger that owns a process and keeps it stopped during each call. A callback that fails
 * writes the reason, in at most OBHEAD_REASON_SIZE bytes with the NUL. All but the first two may be
 * NULL.
 */
struct obhead_host {
    bool (*describe)(void *context, struct obhead_inferior *inferior, char *reason);
    bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
    /* Evaluates a C expression to an address. */
    bool (*evaluate)(void *context, const char *expression, uint64_t *address, char *reason);
    bool (*locate)(void *context, struct obhead_position *position, char *reason);
    /* Sets a watchpoint that follows obhead_watch_poll(), and gives its number. */
    bool (*watch)(void *context, unsigned watch, unsigned *number, char *reason);
    /* Called during long work outside a command; false cancels it. */
    bool (*may_continue)(void *context);
    void *context;
};

/* Closes the target, because the host has another process or its files have changed. */
OBHEAD_API void obhead_session_reset(struct obhead_session *session);

/* These count and list an object's children: its items, then its own attributes. */
OBHEAD_API bool obhead_count_children(struct obhead_session *session, uint64_t address,
                                      uint64_t *count);
OBHEAD_API bool obhead_list_children(struct obhead_session *session, uint64_t address,
                                     uint64_t first, size_t count, struct obhead_value *children);

struct obhead_completions {
    const char *endings; /* what may be appended to the line, each with a newline after it */
    bool wants_object;   /* a C expression may follow too */
};

/* Completes `line`, which is as for obhead_run_line() and ends at the cursor. */
OBHEAD_API bool obhead_complete(struct obhead_session *session, const char *line,
                                struct obhead_completions *completions);

enum {
    OBHEAD_WATCH_WORDS = 4
};

struct obhead_watch_state {
    uint64_t words[OBHEAD_WATCH_WORDS]; /* the aligned words to watch from now on; some repeat */
    uint64_t changes; /* stop when this grows; the watch's end counts as a change */
    bool has_ended;
};

/* Updates a watch. Call this whenever one of its words has been written to. */
OBHEAD_API bool obhead_watch_poll(struct obhead_session *session, unsigned watch,
                                  struct obhead_watch_state *state);
OBHEAD_API void obhead_watch_remove(struct obhead_session *session, unsigned watch);

#ifdef __cplusplus
}
#endif
