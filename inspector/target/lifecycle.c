/* Creates and destroys a target. */
#include "target/modules/module.h"
#include "target/moment.h"
#include "target/process/pages.h"
#include "target/regions.h"
#include "target/threads.h"

#include <sys/stat.h>

static bool take_options(struct target *target, const struct target_options *options)
{
    struct stat status;
    if (options->sysroot && (stat(options->sysroot, &status) != 0 || !S_ISDIR(status.st_mode)))
        return fail(ERROR_USAGE, "%s is not a folder; give --sysroot the top of the target's files",
                    options->sysroot);
    target->options.progress = options->progress;
    return target_keep(target, options->executable, &target->options.executable) &&
           target_keep(target, options->sysroot, &target->options.sysroot);
}

struct target *target_create(enum target_kind kind, const struct target_options *options)
{
    struct target *target = allocate_zeroed(sizeof *target);
    if (!target)
        return NULL;
    target->description.kind = kind;
    target->descriptor = target->memory = target->page_map = -1;
    target->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    if (!options || take_options(target, options))
        return target;
    target_destroy(target);
    return NULL;
}

struct target *target_finish_opening(struct target *target, bool opened)
{
    /* A wrong --exe is refused at once, even if no answer would have needed the file. */
    if (opened && (!target->options.executable || !target->modules.count ||
                   module_binary(target->modules.items[0])))
        return target;
    target_destroy(target);
    return NULL;
}

void target_destroy(struct target *target)
{
    if (!target)
        return;
    target_end_moment(target);
    pages_close(target);
    unwinder_destroy(target->unwinder);
    for (struct module *module = target->newest_module; module; module = module->older) {
        symbol_table_destroy(module->symbols);
        module_dwarf_destroy(module->dwarf);
        binary_destroy(module->binary);
    }
    target_drop_memory(target);
    vector_free(&target->regions);
    free(target->maps);
    vector_free(&target->modules);
    vector_free(&target->modules_by_address);
    vector_free(&target->threads);
    vector_free(&target->carried_symbols);
    arena_free(&target->arena);
    pthread_mutex_destroy(&target->lock);
    free(target);
}

void target_forget(struct target *target)
{
    target_end_moment(target);
    /* If the process is gone, the next read says so. */
    if (target->refresh)
        target->refresh(target);
}

struct target *target_open_process(pid_t pid, const struct target_options *options)
{
    struct target *target = target_create(TARGET_PROCESS, options);
    return target_finish_opening(target, target && process_load(target, pid));
}
