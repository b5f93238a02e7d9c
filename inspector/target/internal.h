/* The private structs and functions that the files of the target layer share. */
#pragma once

#include "base/address_map.h"
#include "target/footprint.h"
#include "target/modules/binary_internal.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

enum {
    SMALLEST_PAGE = 4096
};

struct region;

struct module {
    struct target *target;
    struct module *older; /* lists every module ever seen, so that none is freed while in use */
    const char *path;
    const char *other_path; /* another guess, where the target does not record the path */
    const char *host_path;
    const char *host_debug_path;
    address_t start;
    address_t mapped_end; /* the end of its file's mappings; 0 if that is not known */
    bool deleted;

    atomic_bool has_segments;
    struct segments segments;

    atomic_bool was_sought;
    struct binary *binary;
    bool found_other_build;
    const char *refusal; /* why a file that exists cannot be used */

    struct symbol_table *symbols;
    struct module_dwarf *dwarf;
};

/* A module's .symtab and .strtab. */
struct symbol_sections {
    address_t module_start;
    struct mapped_file symbols;
    struct mapped_file names;
};

/* Memory that was read piece by piece, from a process or a host. */
struct page_cache {
    struct address_map windows; /* by the address of each page that they cover */
    VECTOR(struct window *) owned;
    uint64_t bytes;
};

struct target {
    struct target_description description;
    struct target_options options;
    struct arena arena;
    unsigned machine;
    pthread_mutex_t lock; /* recursive; guards whatever is filled in lazily */

    /* Memory that lies in a file, sorted: a core's, or a capture's. */
    struct mapped_file file;
    int descriptor; /* of that file, or -1 */
    VECTOR(struct window) extents;
    VECTOR(struct window) joined; /* copies of ranges that span extents */
    uint64_t joined_size;
    bool is_captured;
    struct bulk_data *bulk_data; /* what a capture left out, if anything */
    struct residency residency;
    bool has_residency;
    bool is_kernel_core; /* as the kernel wrote it, so its holes are untouched pages */

    /* Reads memory, and returns how many bytes it could read. NULL for a core. */
    size_t (*fetch)(struct target *target, address_t address, void *buffer, size_t size);
    /* Drops what was read, and reads the mappings again; NULL for a core. */
    bool (*refresh)(struct target *target);
    uint64_t generation; /* counts the times that what was read has been dropped */
    struct page_cache cache;
    struct obhead_host host;
    pthread_t host_thread; /* the only thread that may call the host */

    VECTOR(struct region) regions;
    char *maps; /* the text that holds the regions' paths; NULL for a core */
    bool heap_is_known;
    VECTOR(struct module *) modules;
    VECTOR(struct module *) modules_by_address;
    struct module *newest_module;
    const char *missing_files; /* the list of missing files, once an error has needed it */
    VECTOR(struct native_thread) threads;
    struct mapped_file auxiliary_vector;
    const char *command_line; /* its first 80 bytes */
    struct mapped_file attachment;
    double written_at;                              /* of a core, in seconds since 1970; else 0 */
    double copied_at;                               /* of a capture or a snapshot; else 0 */
    VECTOR(struct symbol_sections) carried_symbols; /* in a snapshot */
    struct unwinder *unwinder;

    /* The state of a local process. */
    pid_t live_thread; /* /proc and memory are out of reach through a thread that has exited */
    const char *root;  /* of its file system, if that is not ours */
    pid_t own_pid;     /* in its own PID namespace */
    int memory;        /* the descriptor of /proc/PID/mem, or -1 */
    int page_map;      /* the descriptor of /proc/PID/pagemap, or -1 */
    atomic_bool has_exited;

    /* The state of a process's pauses and of its current moment. */
    struct tracer *tracer;
    atomic_bool pause_has_expired; /* so what is read from now on is of a later moment */
    bool needs_copy;
    bool needs_whole_buffers;
    bool is_in_moment;
    bool is_committed;
    bool has_given_up_pause;
    atomic_bool has_lost_moment;
    bool spares_sleepers;
    unsigned failed_pauses;
    pid_t disturbed_thread;
    uint64_t longest_pause; /* in microseconds */
};

static inline void unlock_target(struct target **target)
{
    pthread_mutex_unlock(&(*target)->lock);
}

/* Holds the target's lock to the end of the scope. */
#define LOCK_TARGET(locked)                                                          \
    CLEANUP(unlock_target) __attribute__((unused)) struct target *holder = (locked); \
    pthread_mutex_lock(&holder->lock)

static inline double seconds_of(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* lifecycle.c */
struct target *target_create(enum target_kind kind, const struct target_options *options);

/* The last step of opening: returns the target if all went well, else destroys it. */
struct target *target_finish_opening(struct target *target, bool opened);

/* internal.c */

/* Refuses an architecture that obhead does not read. */
bool target_set_machine(struct target *target, const Elf64_Ehdr *header);

/* Copies the string, which may be NULL, into the target's arena. */
bool target_keep(struct target *target, const char *string, const char **kept);

/* Returns 0 if the auxiliary vector lacks the entry. */
uint64_t target_auxiliary_value(const struct target *target, uint64_t type);

/* Sets `unmet_need` for the next moment, and fails with ERROR_CANCELLED. */
bool target_lose_moment(struct target *target, bool *unmet_need);

/* capture.c */
MUST_CHECK bool capture_make(struct target *target, bool omits_bulk_data);

/* stored_memory.c */
bool target_find_extent(const struct target *target, address_t address, struct window *window);

/* Cuts from an extent what a capture left out, after fetching any of that within the range. */
bool target_narrow_extent(struct target *target, address_t address, uint64_t size,
                          struct window *extent);

/* Finds memory that the target itself holds, and not its binaries. Sets no reliable error. */
bool target_stored_window(struct target *target, address_t address, uint64_t size,
                          struct window *window);

/* Extents must be added in order of address. */
bool target_add_extent(struct target *target, struct window extent);
void target_drop_memory(struct target *target);

/* memory.c: returns a copy in the arena; NULL if it is unreadable or longer than a path. */
const char *target_read_path(struct target *target, address_t address);

/* page_cache.c */
bool page_cache_window(struct target *target, address_t address, uint64_t size,
                       struct window *window);
void page_cache_free(struct page_cache *cache);

/* regions.c */
void region_set_path(struct region *region, char *path);
bool region_is_device(const struct region *region);
bool target_parse_maps(struct target *target, const char *maps);

/* module_list.c */
struct module *target_add_module(struct target *target, const char *path, address_t start);
bool target_index_modules(struct target *target);
bool target_find_modules_in_regions(struct target *target);
bool target_add_vdso(struct target *target);

/* Returns the program headers from the target's memory, or else from the file, or else none. */
const struct segments *module_segments(struct module *module);

/* Returns the difference between the module's run-time and link-time addresses. */
uint64_t module_bias(struct module *module);

/* module_match.c */

/* Returns the module's first page, or an empty range if the target does not hold it. */
struct mapped_file module_first_page(struct module *module);
bool module_stored_segments(struct module *module, Elf64_Ehdr *header, struct segments *segments);
const char *module_stored_build_id(struct module *module);
bool module_matches(struct module *module, const struct binary *binary);

/* module_rebuild.c */
struct binary *module_rebuild(struct module *module, const struct binary_place *place);

/* symbols.c, source_lines.c, unwind.c */
bool module_find_symbol_sections(struct module *module, struct symbol_sections *sections);
void symbol_table_destroy(struct symbol_table *table);
void module_dwarf_destroy(struct module_dwarf *info);
void unwinder_destroy(struct unwinder *unwinder);

/* process.c */
bool process_load(struct target *target, pid_t pid);
bool process_refresh(struct target *target);
bool process_mark_undumped(struct target *target);
bool process_runs_the_same_program(const struct target *target, pid_t thread);

struct thread_status;

/* Adds a thread, with its registers if the calling thread has it stopped under ptrace. */
bool process_add_thread(struct target *target, pid_t id, const struct thread_status *status);

/* proc_files.c */

struct proc_path {
    char text[96];
};

/* Returns "/proc/THREAD/NAME". */
struct proc_path proc_path(pid_t thread, const char *name_format, ...) PRINTF_LIKE(2, 3);

/* Opens the file behind a region, which needs privilege. Returns -1 with errno set. */
int process_open_mapping(pid_t thread, const struct region *region);

/* These open or read /proc/THREAD/NAME. On failure they return -1 or false, with errno set. */
int process_open_file(pid_t thread, const char *name);
bool process_read_file(pid_t thread, const char *name, struct text *out);

/* These return the text or the number after "KEY:" in a status file, or else "" or 0. */
const char *status_field(const struct text *status, const char *key);
uint64_t status_number(const struct text *status, const char *key, int base);
bool status_is_dead(const struct text *status);

/* Returns the last id on a line such as NSpid, or `id` if there is no such line. */
pid_t status_innermost_id(const struct text *status, const char *key, pid_t id);

/* Calls `visit` with the id of each thread, until it returns false. */
bool process_each_thread(pid_t pid, bool (*visit)(void *context, pid_t thread), void *context);

/* refusal.c: sets the error for a process that we may not, or can no longer, read. */
bool process_refused(const struct target *target, pid_t thread, int error_number);

/* snapshot_notes.c */
void snapshot_write_symbols(struct target *target, struct text *notes);
bool snapshot_write_notes(const struct target *target, struct mapped_file attachment,
                          struct text *notes);

/* core.c, core_notes.c, link_map.c */
bool core_load(struct target *target, const char *path);
bool core_read_notes(struct target *target, struct mapped_file notes);
bool core_find_modules_by_link_map(struct target *target);
