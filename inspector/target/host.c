/*
 * Opens a debugger's inferior as a target. A core or a local process is read directly, which is
 * quicker, gives its regions and threads, and never shows unsaved memory as zeros.
 */
#include "target/internal.h"
#include "target/modules/module.h"
#include "target/process/thread_status.h"
#include "target/regions.h"
#include "target/threads.h"

#include <string.h>

static size_t fetch(struct target *target, address_t address, void *buffer, size_t size)
{
    if (!pthread_equal(pthread_self(), target->host_thread))
        return 0;
    if (target->host.read(target->host.context, address, buffer, size))
        return size;
    /* The host's read fails as a whole, so find the first page that it cannot read. */
    size_t done = 0;
    while (size - done > SMALLEST_PAGE && target->host.read(target->host.context, address + done,
                                                            (char *)buffer + done, SMALLEST_PAGE))
        done += SMALLEST_PAGE;
    return done;
}

static bool agrees_at(struct target *target, address_t address)
{
    uint8_t theirs[16];
    struct window ours;
    return target_stored_window(target, address, sizeof theirs, &ours) &&
           target->host.read(target->host.context, address, theirs, sizeof theirs) &&
           memcmp(ours.bytes + (address - ours.start), theirs, sizeof theirs) == 0;
}

/* Compares the AT_RANDOM bytes, which differ between programs with the same id or path. */
static bool matches_host(struct target *target)
{
    address_t random = target_auxiliary_value(target, AT_RANDOM);
    struct window window;
    if (target_stored_window(target, random, 1, &window))
        return agrees_at(target, random);
    vector_for_each (region, &target->regions)
        if (region->writable && region->saved)
            return agrees_at(target, region->start);
    return false;
}

static bool add_thread(void *context, pid_t id)
{
    struct thread_status status = thread_status_read(id);
    return status.activity == THREAD_DEAD || process_add_thread(context, id, &status);
}

/* A debugger calls us on the thread that is the tracer, so the registers are ours to read. */
static bool load_threads(struct target *target)
{
    target->threads.count = 0;
    return process_each_thread(target->description.pid, add_thread, target);
}

static bool refresh(struct target *target)
{
    if (target->live_thread)
        return process_refresh(target) && load_threads(target);
    target_drop_memory(target);
    return true;
}

static bool take_paths(struct module *module, const struct obhead_module *known)
{
    return target_keep(module->target, known->path, &module->host_path) &&
           target_keep(module->target, known->debug_path, &module->host_debug_path);
}

static address_t start_of(const struct obhead_module *known)
{
    return known->start & -(address_t)SMALLEST_PAGE;
}

static bool annotate_modules(struct target *target, const struct obhead_inferior *inferior)
{
    vector_for_each (module, &target->modules)
        for (size_t index = 0; index < inferior->module_count; index++) {
            const struct obhead_module *known = &inferior->modules[index];
            if (start_of(known) != (*module)->start)
                continue;
            /* Finding a core's modules may have needed the executable before we had its path. */
            (*module)->was_sought = (*module)->binary != NULL;
            if (!take_paths(*module, known))
                return false;
        }
    return true;
}

static bool add_modules(struct target *target, const struct obhead_inferior *inferior,
                        bool executables)
{
    for (size_t index = 0; index < inferior->module_count; index++) {
        const struct obhead_module *known = &inferior->modules[index];
        if (known->is_executable != executables)
            continue;
        struct module *module = target_add_module(target, known->path, start_of(known));
        if (!module || !take_paths(module, known))
            return false;
    }
    return true;
}

static bool load_architecture(struct target *target)
{
    const char *name = target->description.name;
    if (!target->modules.count)
        return fail(ERROR_NOT_FOUND, "the debugger has loaded no program; run one or open a core");
    struct module *executable = target->modules.items[0];
    struct mapped_file start = module_first_page(executable);
    if (!start.bytes && module_binary(executable))
        start = executable->binary->file;
    Elf64_Ehdr header;
    return start.bytes && elf_read_header(&start, name, &header) &&
           target_set_machine(target, &header);
}

static struct target *create(const struct obhead_host *host, const struct target_options *options)
{
    struct target *target = target_create(TARGET_HOST, options);
    if (target)
        target->host = *host;
    return target;
}

static struct target *open_directly(const struct obhead_host *host,
                                    const struct obhead_inferior *inferior,
                                    const struct target_options *options)
{
    struct target *target =
        inferior->core_path || inferior->local_pid ? create(host, options) : NULL;
    if (target &&
        (inferior->core_path ? core_load(target, inferior->core_path)
                             : process_load(target, inferior->local_pid) && load_threads(target)) &&
        matches_host(target) && annotate_modules(target, inferior) &&
        /* Without its loader's list, a core may lack libraries that the host was told of. */
        (target->modules.items[0]->mapped_end ||
         target->modules.count + 1 >= inferior->module_count))
        return target;
    target_destroy(target);
    return NULL;
}

static bool load_through_host(struct target *target, const struct obhead_inferior *inferior)
{
    target->fetch = fetch;
    target->host_thread = pthread_self();
    target->description.name = "the debugger's inferior";
    target->heap_is_known = true;
    return (!inferior->maps || target_parse_maps(target, inferior->maps)) &&
           add_modules(target, inferior, true) && add_modules(target, inferior, false) &&
           target_index_modules(target) && load_architecture(target);
}

struct target *target_open_host(const struct obhead_host *host,
                                const struct obhead_inferior *inferior,
                                const struct target_options *options)
{
    struct target *target = open_directly(host, inferior, options);
    bool opened =
        target || ((target = create(host, options)) && load_through_host(target, inferior));
    if (opened && target->fetch)
        target->refresh = refresh;
    return target_finish_opening(target, opened);
}
