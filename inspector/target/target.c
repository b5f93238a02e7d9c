#include "target/process/pages.h"

#include <string.h>
#include <sys/stat.h>

bool target_keep(struct target *target, const char *string, const char **kept)
{
    *kept = string ? arena_copy(&target->arena, string, strlen(string)) : NULL;
    return *kept || !string;
}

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
    struct target *target = calloc(1, sizeof *target);
    if (!target) {
        (void)fail_no_memory();
        return NULL;
    }
    target->description.kind = kind;
    target->descriptor = target->memory = target->page_map = -1;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&target->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    if (!options || take_options(target, options))
        return target;
    target_destroy(target);
    return NULL;
}

bool target_set_machine(struct target *target, const Elf64_Ehdr *header)
{
    target->machine = header->e_machine;
    target->description.architecture = elf_architecture(target->machine, target->description.name);
    return target->description.architecture != NULL;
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

const struct target_description *target_describe(const struct target *target)
{
    return &target->description;
}

const struct progress *target_progress(const struct target *target)
{
    return target->options.progress;
}

uint64_t target_auxiliary_value(const struct target *target, uint64_t type)
{
    Elf64_auxv_t entry;
    for (size_t at = 0; file_range(&target->auxiliary_vector, at, sizeof entry);
         at += sizeof entry) {
        memcpy(&entry, target->auxiliary_vector.bytes + at, sizeof entry);
        if (entry.a_type == type)
            return entry.a_un.a_val;
    }
    return 0;
}

bool target_refresh(struct target *target)
{
    if (!target->fetch)
        return true;
    target->is_captured = false;
    target_drop_memory(target);
    unwinder_destroy(target->unwinder);
    target->unwinder = NULL;
    return target->description.kind == TARGET_HOST ? host_refresh(target)
                                                   : process_load_regions(target);
}

void target_forget(struct target *target)
{
    target_end_moment(target);
    /* If the process is gone, the next read says so. */
    target_refresh(target);
}
