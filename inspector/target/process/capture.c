/* Trades a long pause for a short one: the process runs on while its copy is examined. */
#include "target/process/copy.h"
#include "target/scratch.h"

#include <errno.h>

static uint64_t plan(struct target *target, struct pieces *pieces)
{
    uint64_t offset = 0;
    vector_for_each (region, &target->regions) {
        if (!region_is_private_state(target, region))
            continue;
        pieces->items[pieces->count++] =
            (struct piece){region, offset, region->end - region->start};
        offset += region->end - region->start;
    }
    return offset;
}

static bool adopt(struct target *target, struct pieces pieces)
{
    if (!vector_reserve(&target->extents, pieces.count))
        return false;
    vector_for_each (region, &target->regions)
        region->saved = 0;
    vector_for_each (piece, &pieces) {
        piece->region->saved = piece->saved;
        target_add_extent(target, (struct window){piece->region->start, piece->saved,
                                                  target->file.bytes + piece->offset});
    }
    target->is_captured = true;
    target->counts_as_paused = true;
    return true;
}

static bool copy_and_resume(struct target *target, int descriptor)
{
    CLEANUP(free_pointer) struct piece *items = calloc(target->regions.count, sizeof *items);
    struct pieces pieces = {items, 0};
    if (!items)
        return fail_no_memory();
    if (!copy_prepare_file(descriptor, plan(target, &pieces)))
        return scratch_write_failed(errno);
    int write_error = 0;
    if (!copy_pieces(target, pieces, descriptor, &write_error))
        return write_error && scratch_write_failed(write_error);
    tracer_stop(target);
    return (file_map(descriptor, &target->file) || fail_no_memory()) && adopt(target, pieces);
}

bool target_capture(struct target *target)
{
    if (!target->fetch || (target->is_captured && target_is_paused(target)))
        return true;
    if (!target->regions.count)
        return fail(ERROR_UNSUPPORTED,
                    "the debugger cannot list the mappings of its inferior; save a core with "
                    "`gcore`, and use that");
    if (!target_pause(target))
        return false;
    target->descriptor = scratch_create(copy_estimate_size(target));
    return target->descriptor >= 0 && copy_and_resume(target, target->descriptor);
}
