/* Lists a target's modules from its mappings, and finds them by address. */
#include "target/internal.h"
#include "target/modules/module.h"
#include "target/regions.h"

#include <string.h>

size_t target_module_count(const struct target *target)
{
    return target->modules.count;
}

struct module *target_module(struct target *target, size_t index)
{
    return index < target->modules.count ? target->modules.items[index] : NULL;
}

const char *module_path(const struct module *module)
{
    return module->path;
}

address_t module_start(const struct module *module)
{
    return module->start;
}

static struct module *last_module_before(const struct target *target, address_t address)
{
    size_t count = target->modules_by_address.count;
    if (!count)
        return NULL;
    struct module *const *module = target->modules_by_address.items;
    for (; count > 1; count -= count / 2)
        if (module[count / 2]->start <= address)
            module += count / 2;
    return (*module)->start <= address ? *module : NULL;
}

struct module *target_module_at(struct target *target, address_t address)
{
    struct module *module = last_module_before(target, address);
    return module && (address < module->mapped_end || address < module_end(module)) ? module : NULL;
}

const struct segments *module_segments(struct module *module)
{
    if (!module->has_segments) {
        LOCK_TARGET(module->target);
        Elf64_Ehdr header;
        if (!module->has_segments && !module_stored_segments(module, &header, &module->segments) &&
            module_binary(module))
            module->segments = module->binary->segments;
        module->has_segments = true;
    }
    return &module->segments;
}

uint64_t module_bias(struct module *module)
{
    return module->start - segments_start(module_segments(module));
}

address_t module_end(struct module *module)
{
    return max_u64(module->mapped_end, module_bias(module) + segments_end(module_segments(module)));
}

/* A module that was loaded before the target last ran is reused, with its cached data. */
struct module *target_add_module(struct target *target, const char *path, address_t start)
{
    struct module *module = last_module_before(target, start);
    if (!module || module->start != start || strcmp(module->path, path) != 0) {
        module = arena_alloc(&target->arena, 1, sizeof *module);
        if (!module || !target_keep(target, path, &module->path))
            return NULL;
        module->target = target;
        module->start = start;
        module->older = target->newest_module;
        target->newest_module = module;
    }
    return vector_push(&target->modules, module) ? module : NULL;
}

static int compare_starts(const void *left, const void *right)
{
    return compare_u64((*(struct module *const *)left)->start,
                       (*(struct module *const *)right)->start);
}

bool target_index_modules(struct target *target)
{
    target->missing_files = NULL;
    target->modules_by_address.count = 0;
    vector_for_each (module, &target->modules)
        if (!vector_push(&target->modules_by_address, *module))
            return false;
    vector_sort(&target->modules_by_address, compare_starts);
    return true;
}

/* How many regions from `first` on belong to one mapped file. A loader may leave gaps in it. */
static size_t count_regions_of_file(const struct region *first, size_t available)
{
    size_t count = 1;
    for (size_t index = 1; index < available; index++) {
        const struct region *region = &first[index];
        const struct region *last = &first[count - 1];
        if (!region->path && index == count)
            continue;
        if (!region->path || strcmp(region->path, first->path) != 0)
            break;
        /* Segments that share the file's first page all have offset 0. */
        if (region->file_offset == 0 && (last->file_offset != 0 || last->end != region->start))
            break;
        count = index + 1;
    }
    return count;
}

static bool is_loaded_binary(struct target *target, const struct region *first, size_t count)
{
    if (count < 2 || first->shared)
        return false;
    bool has_data = false;
    for (const struct region *region = first; region < first + count; region++) {
        if (region->executable)
            return true;
        has_data |= region->writable && region->saved && region->file_offset;
    }
    /* gcore records no permissions for what it did not save. */
    struct window window;
    return !target->fetch && has_data &&
           (!target_stored_window(target, first->start, SELFMAG, &window) ||
            memcmp(window.bytes + (first->start - window.start), ELFMAG, SELFMAG) == 0);
}

static void put_executable_first(struct target *target)
{
    address_t entry = target_auxiliary_value(target, AT_ENTRY);
    vector_for_each (item, &target->modules) {
        struct module *module = *item;
        if (module->start <= entry && entry < module->mapped_end) {
            *item = target->modules.items[0];
            target->modules.items[0] = module;
        }
    }
}

bool target_add_vdso(struct target *target)
{
    const struct region *region =
        target_region_at(target, target_auxiliary_value(target, AT_SYSINFO_EHDR));
    return !region || !region->saved || target_add_module(target, "[vdso]", region->start);
}

bool target_find_modules_in_regions(struct target *target)
{
    target->modules.count = 0;
    for (size_t index = 0, count = 0; index < target->regions.count; index += count) {
        const struct region *first = &target->regions.items[index];
        bool starts_file = first->path && first->file_offset == 0;
        count = starts_file ? count_regions_of_file(first, target->regions.count - index) : 1;
        if (!is_loaded_binary(target, first, count))
            continue;
        struct module *module = target_add_module(target, first->path, first->start);
        if (!module)
            return false;
        module->mapped_end = first[count - 1].end;
        module->deleted = first->deleted;
    }
    put_executable_first(target);
    return (!target->modules.count || target_add_vdso(target)) && target_index_modules(target);
}

/* The kernel starts the heap at a random place within a gigabyte after the executable. */
static void infer_heap(struct target *target)
{
    address_t end = align_up(module_end(target->modules.items[0]), SMALLEST_PAGE);
    vector_for_each (region, &target->regions) {
        if (region->end <= end)
            continue;
        if (region->kind == REGION_ANONYMOUS && region->writable &&
            region->start <= end + (UINT64_C(1) << 30) + SMALLEST_PAGE)
            region->kind = REGION_HEAP;
        break;
    }
}

struct regions target_regions(struct target *target)
{
    LOCK_TARGET(target);
    if (!target->heap_is_known && target->modules.count)
        infer_heap(target);
    target->heap_is_known = true;
    return (struct regions){target->regions.items, target->regions.count};
}
