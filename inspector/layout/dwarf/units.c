/* Lists the DWARF units of a binary, including those in dwz, .dwo and .dwp files. */
#include "layout/dwarf/units.h"

#include "base/address_map.h"
#include "base/arena.h"

#include <string.h>

struct units {
    struct arena arena;
    struct dwarf_file *main;
    struct dwarf_file *shared;
    VECTOR(struct dwarf_file *) split_files;
    VECTOR(struct unit) list;
    struct address_map imported;
    struct address_map split_ids; /* of the split units in the list */
    bool is_complete;
};

static struct dwarf_file *open_binary(struct binary *binary, struct dwarf_file *shared)
{
    return dwarf_file_open(binary_descriptor(binary), binary_path(binary), shared);
}

struct units *units_open(struct binary *debug_file)
{
    struct units *units = allocate_zeroed(sizeof *units);
    struct binary *shared = NULL;
    if (units && binary_shared_debug_file(debug_file, &shared) &&
        (!shared || (units->shared = open_binary(shared, NULL))) &&
        (units->main = open_binary(debug_file, units->shared)))
        return units;
    units_close(units);
    return NULL;
}

void units_close(struct units *units)
{
    if (!units)
        return;
    vector_for_each (file, &units->split_files)
        dwarf_file_close(*file);
    dwarf_file_close(units->main);
    dwarf_file_close(units->shared);
    vector_free(&units->split_files);
    vector_free(&units->list);
    address_map_free(&units->imported);
    address_map_free(&units->split_ids);
    arena_free(&units->arena);
    free(units);
}

struct dwarf_file *units_main_file(const struct units *units)
{
    return units->main;
}

/* Adds all the units of a .dwo or .dwp file, if it is there and has the one that is wanted. */
static bool add_split_file(struct units *units, const char *path, uint64_t wanted)
{
    if (!path)
        return false;
    CLEANUP(close_descriptor) int descriptor = file_open(NULL, path);
    if (descriptor < 0)
        return true;
    if (!vector_push(&units->split_files, NULL))
        return false;
    struct dwarf_file *file = dwarf_file_open(descriptor, path, NULL);
    units->split_files.items[units->split_files.count - 1] = file;

    size_t first = units->list.count;
    bool has_wanted = false;
    struct unit unit;
    enum step step = file ? STEP_ON : STEP_FAILED;
    while (step == STEP_ON && (step = dwarf_file_next_unit(file, &unit)) == STEP_ON) {
        has_wanted |= unit.split_id == wanted;
        if (!vector_push(&units->list, unit))
            return false;
    }
    if (!has_wanted)
        units->list.count = first;
    for (size_t index = first; index < units->list.count; index++)
        if (!address_map_put(&units->split_ids, units->list.items[index].split_id, file))
            return false;
    return step == STEP_DONE;
}

static bool add_split_unit(struct units *units, const struct unit *skeleton)
{
    const char *main = dwarf_file_sections(units->main)->path;
    const char *name = skeleton->split_name;
    int folder_length = (int)(basename(main) - main);
    const char *paths[] = {
        arena_printf(&units->arena, "%s.dwp", main),
        name[0] == '/' || !skeleton->directory
            ? name
            : arena_printf(&units->arena, "%s/%s", skeleton->directory, name),
        arena_printf(&units->arena, "%.*s%s", folder_length, main, name),
        arena_printf(&units->arena, "%.*s%s", folder_length, main, basename(name)),
    };
    for (size_t index = 0; !address_map_get(&units->split_ids, skeleton->split_id); index++) {
        if (index == COUNT_OF(paths))
            return fail(ERROR_NOT_FOUND,
                        "%s has split DWARF, and its part %s is missing or from another build; "
                        "put the .dwo files beside it, or pack them into %s",
                        main, paths[1], paths[0]);
        if (!add_split_file(units, paths[index], skeleton->split_id))
            return false;
    }
    return true;
}

enum step units_at(struct units *units, size_t index, struct unit *unit)
{
    while (index >= units->list.count) {
        enum step step = units->is_complete ? STEP_DONE : dwarf_file_next_unit(units->main, unit);
        units->is_complete = step == STEP_DONE;
        if (step != STEP_ON)
            return step;
        if (unit->split_name ? !add_split_unit(units, unit)
                             : !unit->is_link_time && !vector_push(&units->list, *unit))
            return STEP_FAILED;
    }
    *unit = units->list.items[index];
    return STEP_ON;
}

bool units_import(struct units *units, struct die root)
{
    return !root.file || root.file != units->shared ||
           address_map_get(&units->imported, root.offset) ||
           (address_map_put(&units->imported, root.offset, root.file) &&
            vector_push(&units->list, (struct unit){.root = root}));
}
