/* Finds the modules of a core without NT_FILE as a debugger does: from the loader's own list. */
#include "target/internal.h"
#include "target/regions.h"

#include <string.h>

enum {
    MAX_LIBRARIES = 8192
};

/* The public part of the loader's struct link_map, the same in glibc and musl. */
struct loaded_library {
    uint64_t bias;
    address_t path;
    address_t dynamic_section;
    address_t next;
};

/* gcore writes its notes last, so a truncated file has only the saved first pages to go by. */
static address_t find_executable_by_header(struct target *target)
{
    vector_for_each (region, &target->regions) {
        struct module probe = {.target = target, .path = "", .start = region->start};
        Elf64_Ehdr header;
        struct segments segments;
        if (module_stored_segments(&probe, &header, &segments))
            return segments_find(&segments, PT_INTERP) ? region->start : 0;
    }
    return 0;
}

static struct module *add_executable(struct target *target)
{
    address_t start = target_auxiliary_value(target, AT_PHDR) & -(address_t)SMALLEST_PAGE;
    start = start ? start : find_executable_by_header(target);
    /* After a #! line the path is the script's, and the interpreter starts the command line. */
    const char *path = target_read_path(target, target_auxiliary_value(target, AT_EXECFN));
    const char *command = target->command_line;
    command = command ? arena_copy(&target->arena, command, strcspn(command, " ")) : NULL;
    if (!path || !*path)
        path = command && *command ? command : target->options.executable;

    if (!start || !path) {
        error_set(ERROR_CORRUPT, 0, "%s %s does not say which program was running; %s",
                  target->description.name,
                  target->description.truncated ? "is truncated and" : "lacks its notes and",
                  start ? "name the executable with --exe" : "get a complete core");
        return NULL;
    }
    struct module *module = target_add_module(target, path, start);
    if (module)
        module->other_path = command;
    return module;
}

/* DT_DEBUG leads to the loader's struct r_debug, whose second word is the head of the list. */
static address_t find_first_library(struct module *executable)
{
    const Elf64_Phdr *dynamic = segments_find(module_segments(executable), PT_DYNAMIC);
    Elf64_Dyn entry;
    address_t first = 0;
    for (uint64_t at = 0; dynamic && at < min_u64(dynamic->p_memsz, 1 << 16); at += sizeof entry)
        if (target_read(executable->target, module_bias(executable) + dynamic->p_vaddr + at, &entry,
                        sizeof entry) &&
            entry.d_tag == DT_DEBUG &&
            target_read(executable->target, entry.d_un.d_ptr + 8, &first, sizeof first))
            return first;
    return 0;
}

bool core_find_modules_by_link_map(struct target *target)
{
    struct module *executable = add_executable(target);
    if (!executable || !target_index_modules(target))
        return false;
    CLEANUP(address_map_free) struct address_map seen = {0};
    struct loaded_library library = {.next = find_first_library(executable)};
    while (library.next && seen.count < MAX_LIBRARIES && !address_map_get(&seen, library.next)) {
        if (!address_map_put(&seen, library.next, target))
            return false;
        if (!target_read(target, library.next, &library, sizeof library))
            break;
        /* A library is linked at 0. The vDSO has a name, but no path. */
        const char *path = seen.count > 1 ? target_read_path(target, library.path) : NULL;
        if (path && strchr(path, '/') && !target_add_module(target, path, library.bias))
            return false;
    }
    return target_add_vdso(target) && target_index_modules(target);
}
