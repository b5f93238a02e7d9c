/* Finds target memory in a core, a capture, a binary or the cache, or says why it is missing. */
#include "target/internal.h"
#include "target/modules/module.h"
#include "target/regions.h"

#include <limits.h>
#include <string.h>

/* Only a segment that was never writable is sure to be in memory as it is in the file. */
static bool find_in_binary(struct target *target, address_t address, struct window *window)
{
    struct module *module = target_module_at(target, address);
    const struct binary *binary = module ? module_binary(module) : NULL;
    const Elf64_Phdr *segment =
        binary ? binary_segment_at(binary, address - module_bias(module)) : NULL;
    if (!segment || segment->p_flags & PF_W)
        return false;
    *window = (struct window){segment->p_vaddr + module_bias(module), segment->p_filesz,
                              binary->file.bytes + segment->p_offset};
    return true;
}

static bool explain_missing(struct target *target, address_t address)
{
    const char *name = target->description.name;
    if (!target_check_still_there(target))
        return fail_at(ERROR_MISSING, address, "%s", error_last()->message);
    if (!target_maps(target, address))
        return fail_at(ERROR_MISSING, address, "nothing is mapped at " ADDRESS " in %s", address,
                       name);
    if (target->fetch)
        return fail_at(ERROR_MISSING, address, "the memory at " ADDRESS " in %s cannot be read",
                       address, name);

    const struct region *region = target_region_at(target, address);
    struct module *module = region && region->writable ? NULL : target_module_at(target, address);
    if (module && !module_binary(module))
        return fail_at(ERROR_MISSING, address, "%s", error_last()->message);
    if (target->description.truncated)
        return fail_at(ERROR_MISSING, address,
                       "%s is truncated and lacks the memory at " ADDRESS
                       "; get a complete core, with a higher `ulimit -c` if that cut it",
                       name, address);
    return fail_at(ERROR_MISSING, address, "the memory at " ADDRESS " was not saved in %s", address,
                   name);
}

/* Finds the largest contiguous window at the address, in a core or a capture. */
static bool find_piece(struct target *target, address_t address, struct window *window)
{
    if (target_find_extent(target, address, window))
        return target_narrow_extent(target, address, 1, window);
    if (find_in_binary(target, address, window))
        return true;
    /* A captured process has resumed, so only memory that it cannot change is still fetched. */
    const struct region *region = target->fetch ? target_region_at(target, address) : NULL;
    return (region && !region->writable && !region->shared &&
            page_cache_window(target, address, 1, window)) ||
           explain_missing(target, address);
}

/* Copies a range that spans windows. With no buffer, only checks that every byte is there. */
static bool gather(struct target *target, address_t address, uint8_t *buffer, uint64_t size)
{
    for (uint64_t done = 0; done < size;) {
        struct window piece;
        if (!find_piece(target, address + done, &piece))
            return false;
        uint64_t skipped = address + done - piece.start;
        uint64_t count = min_u64(piece.size - skipped, size - done);
        if (buffer)
            memcpy(buffer + done, piece.bytes + skipped, count);
        done += count;
    }
    return true;
}

/* Real data seldom spans extents that are apart in the file; damaged lengths may do so often. */
static bool join_pieces(struct target *target, address_t address, uint64_t size,
                        struct window *window)
{
    enum {
        MAX_JOINED_COUNT = 1 << 14,
        MAX_JOINED_SIZE = 256 << 20,
    };
    LOCK_TARGET(target);
    vector_for_each (joined, &target->joined)
        if (window_covers(joined, address, size)) {
            *window = *joined;
            return true;
        }
    if (!gather(target, address, NULL, size))
        return false;
    if (target->joined.count == MAX_JOINED_COUNT || size > MAX_JOINED_SIZE - target->joined_size)
        return fail_at(ERROR_CORRUPT, address,
                       "the %" PRIu64 " bytes at " ADDRESS " span unrelated mappings", size,
                       address);

    uint8_t *bytes = malloc(size);
    *window = (struct window){address, size, bytes};
    if (!(bytes || fail_no_memory()) || !gather(target, address, bytes, size) ||
        !vector_push(&target->joined, *window)) {
        free(bytes);
        return false;
    }
    target->joined_size += size;
    return true;
}

static bool is_read_in_pages(const struct target *target)
{
    return target->fetch && !target->is_captured;
}

bool target_window(struct target *target, address_t address, uint64_t size, struct window *window)
{
    if (target_find_extent(target, address, window) && window_covers(window, address, size))
        return target_narrow_extent(target, address, size, window);
    if (size == 0) {
        *window = (struct window){address, 0, (const uint8_t *)""};
        return true;
    }
    if (size > UINT64_MAX - address)
        return fail_at(ERROR_MISSING, address,
                       "the %" PRIu64 " bytes at " ADDRESS " pass the end of memory", size,
                       address);
    if (is_read_in_pages(target))
        return page_cache_window(target, address, size, window) ||
               (error_last()->code == ERROR_MISSING &&
                explain_missing(target, error_last()->address));
    return find_piece(target, address, window) &&
           (window_covers(window, address, size) || join_pieces(target, address, size, window));
}

bool target_read(struct target *target, address_t address, void *buffer, size_t size)
{
    struct window window;
    if (!target_window(target, address, size, &window))
        return false;
    memcpy(buffer, window.bytes + (address - window.start), size);
    return true;
}

const char *target_read_path(struct target *target, address_t address)
{
    char path[PATH_MAX];
    for (size_t length = 0; length < sizeof path; length++) {
        if (!target_read(target, address + length, &path[length], 1))
            break;
        if (!path[length])
            return arena_copy(&target->arena, path, length);
    }
    return NULL;
}

bool target_maps(struct target *target, address_t address)
{
    struct window window;
    if (target->fetch && !target->regions.count)
        return target_stored_window(target, address, 1, &window);
    /* gcore leaves out unsaved mappings, and only NT_FILE would have named a module's. */
    return target_region_at(target, address) ||
           (!target->fetch && target_module_at(target, address));
}
