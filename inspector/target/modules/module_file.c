/* Finds the file that a module was loaded from, or reports which files are missing. */
#include "target/internal.h"
#include "target/modules/module.h"
#include "target/regions.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_LISTED_BYTES = 1200 /* of an error message */
};

static struct binary_place place_in(const struct target *target, const char *root)
{
    const char *system_root = target->options.sysroot ? target->options.sysroot : target->root;
    return (struct binary_place){root, system_root, target->options.progress};
}

static void refuse_other_build(struct module *module, const struct binary *binary)
{
    const char *wanted = module_stored_build_id(module);
    bool ids_differ = wanted && binary->build_id && strcmp(wanted, binary->build_id) != 0;
    module->found_other_build = true;
    SCOPED_TEXT(ids);
    if (ids_differ)
        text_printf(&ids, " (its build id is %s, not %s)", binary->build_id, wanted);
    module->refusal =
        arena_printf(&module->target->arena, "%s%s does not match the %s that %s loaded%s",
                     binary->place.root ? binary->place.root : "", binary->path,
                     module->path + path_folder_length(module->path),
                     module->target->description.name, text_string(&ids));
}

static bool accept(struct module *module, struct binary *binary)
{
    if (binary && module_matches(module, binary)) {
        module->binary = binary;
        return true;
    }
    if (binary)
        refuse_other_build(module, binary);
    else if (error_last()->code != ERROR_NOT_FOUND)
        module->refusal =
            arena_copy(&module->target->arena, error_last()->message, error_last()->cause_length);
    binary_destroy(binary);
    return false;
}

static bool try_path(struct module *module, const char *root, const char *path)
{
    struct binary_place place = place_in(module->target, root);
    return path && accept(module, binary_open_at(path, &place));
}

/* Links in /proc reach the loaded file even if it was deleted. map_files needs privilege. */
static bool try_proc_links(struct module *module)
{
    const struct target *target = module->target;
    const struct region *first = target_region_at(target, module->start);
    if (!target->live_thread || !first)
        return false;
    int descriptor = module == target->modules.items[0]
                         ? file_open(NULL, proc_path(target->live_thread, "exe").text)
                         : process_open_mapping(target->live_thread, first);
    struct binary_place place = place_in(target, target->root);
    return descriptor >= 0 &&
           accept(module, binary_from_descriptor(descriptor, module->path, &place));
}

static bool try_named_paths(struct module *module)
{
    const char *sysroot = module->target->options.sysroot;
    const char *root = module->target->root;
    const char *name = module->path + path_folder_length(module->path);
    if (sysroot)
        return try_path(module, sysroot, module->path) ||
               try_path(module, sysroot, module->other_path) ||
               try_path(module, sysroot, name - (name > module->path));
    /* The paths of a process under chroot() are given as we see them. */
    return (root && try_path(module, root, module->path)) || try_path(module, NULL, module->path) ||
           try_path(module, NULL, module->other_path);
}

static bool try_files(struct module *module)
{
    return module->path[0] != '[' &&
           ((module->deleted && try_proc_links(module)) || try_named_paths(module) ||
            try_path(module, NULL, module->host_path) || try_proc_links(module));
}

static bool is_named_by_user(const struct module *module)
{
    return module->target->options.executable && module == module->target->modules.items[0];
}

static void find_file(struct module *module)
{
    LOCK_TARGET(module->target);
    if (module->was_sought)
        return;
    struct target *target = module->target;
    if (is_named_by_user(module)) {
        try_path(module, NULL, target->options.executable);
    } else if (!try_files(module)) {
        struct binary_place place = place_in(target, NULL);
        place.root = place.system_root;
        module->binary = module_rebuild(module, &place);
    }
    /* If the host's debug file does not match, the usual search runs later. */
    if (module->binary && module->host_debug_path)
        binary_use_debug_file(module->binary, module->host_debug_path);
    module->was_sought = true;
}

static const char *list_missing_files(struct target *target)
{
    LOCK_TARGET(target);
    if (target->missing_files)
        return target->missing_files;
    SCOPED_TEXT(list);
    size_t left_out = 0;
    vector_for_each (item, &target->modules) {
        struct module *module = *item;
        find_file(module);
        if (module->binary || module->path[0] == '[')
            continue;
        if (list.length > MAX_LISTED_BYTES)
            left_out++;
        else
            text_printf(&list, "%s%s%s", list.length ? ", " : "", module->path,
                        module->found_other_build ? " (another build is there)" : "");
    }
    if (left_out)
        text_printf(&list, " and %zu more", left_out);
    target->missing_files = text_keep(&list, &target->arena);
    return target->missing_files ? target->missing_files : "";
}

static void set_missing_file_error(struct module *module)
{
    struct target *target = module->target;
    if (is_named_by_user(module) && !module->refusal) {
        error_set(ERROR_MISSING, 0, "cannot open %s: %s; check the path after --exe",
                  target->options.executable, strerror(ENOENT));
        return;
    }
    if (is_named_by_user(module)) {
        error_set(ERROR_MISSING, 0, "%s; give --exe the very executable that it ran",
                  module->refusal);
        return;
    }

    const char *sysroot = target->options.sysroot;
    error_set(ERROR_MISSING, 0,
              "%s%s%s needs files that are not %s%s: %s; copy them from where it ran into a "
              "folder, under the same paths, and name that with --sysroot (or the executable with "
              "--exe)",
              module->refusal ? module->refusal : "", module->refusal ? ", so " : "",
              target->description.name, sysroot ? "under " : "here", sysroot ? sysroot : "",
              list_missing_files(target));
}

struct binary *module_binary(struct module *module)
{
    if (!module->was_sought)
        find_file(module);
    if (!module->binary)
        set_missing_file_error(module);
    return module->binary;
}
