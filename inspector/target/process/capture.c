/* Makes a capture: a copy of a target's memory that is read while the process runs again. */
#include "target/process/copy.h"
#include "target/regions.h"
#include "target/scratch.h"

#include <sys/mman.h>

/* The pages that the copy went through are mapped already, which saves their faults. */
static bool map_copy(struct target *target, struct copy *copy)
{
    if (!copy->mapping.bytes)
        return file_map(copy->descriptor, &target->file) || fail_no_memory();
    void *bytes =
        mremap((void *)copy->mapping.bytes, copy->mapping.size, copy->size, MREMAP_MAYMOVE);
    if (bytes == MAP_FAILED)
        return fail_no_memory();
    target->file = (struct mapped_file){bytes, copy->size};
    copy->mapping = (struct mapped_file){0};
    return true;
}

static bool install_copy(struct target *target, struct copy *copy)
{
    if (!vector_reserve(&target->extents, copy->saved.count) || !map_copy(target, copy))
        return false;
    vector_for_each (piece, &copy->saved)
        if (copy->bulk_data && !bulk_data_add_ranges(copy->bulk_data, piece))
            return false;
    vector_for_each (region, &target->regions)
        region->saved = 0;
    vector_for_each (piece, &copy->saved) {
        if (piece->start == piece->region->start)
            piece->region->saved = piece->size;
        target_add_extent(
            target, (struct window){piece->start, piece->size, target->file.bytes + piece->offset});
    }
    if (copy->bulk_data && copy->bulk_data->ranges.count) {
        target->bulk_data = copy->bulk_data;
        copy->bulk_data = NULL;
    }
    target->descriptor = copy->descriptor;
    target->is_captured = true;
    return true;
}

bool capture_make(struct target *target, bool omits_bulk_data)
{
    if (!target->regions.count)
        return fail(ERROR_UNSUPPORTED,
                    "the debugger cannot list the mappings of its inferior; save a core with "
                    "`gcore`, and use that");
    CLEANUP(copy_free)
    struct copy copy = {target, scratch_create(copy_estimate_size(target)),
                        .omits_bulk_data = omits_bulk_data};
    if (copy.descriptor >= 0 && copy_state(&copy) && install_copy(target, &copy))
        return true;
    close_descriptor(&copy.descriptor);
    return copy.write_error && scratch_write_failed(copy.write_error);
}
