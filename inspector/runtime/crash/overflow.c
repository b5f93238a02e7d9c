#include "runtime/crash/overflow.h"

#include "target/regions.h"

enum {
    BELOW_STACK_POINTER = 4096, /* a push, the red zone, or a probe of the next page */
    SIGNAL_FRAME_SIZE = 4096,
    LEAST_DEPTH = 8,
    LEAST_SHARE = 16, /* a call in the cycle is at least 1/this as frequent as the chief one */
};

static bool is_writable(struct target *target, address_t address)
{
    const struct region *region = target_region_at(target, address);
    return region && region->writable;
}

bool overflow_caused_fault(const struct crash_site *site)
{
    struct target *target = site->python->target;
    const struct fault *fault = site->fault;
    /* A wild stack pointer leaves no caller to unwind to. */
    if (site->count < 2 || fault->access == ACCESS_EXECUTE)
        return false;
    address_t sp = site->frames[0].sp;
    if (fault->has_address)
        return fault->address >= sp - BELOW_STACK_POINTER && fault->address < site->frames[1].sp;
    /* The kernel tells no address if it has no room to run the signal's handler. */
    return target_regions(target).count &&
           !(is_writable(target, sp) && is_writable(target, sp - SIGNAL_FRAME_SIZE));
}

struct call_count {
    uint64_t count;
    bool is_listed;
};

static uint64_t key_of(const struct stack_frame *frame)
{
    return hash_mix((uintptr_t)frame->code, (uint64_t)frame->line);
}

bool recursion_find(const stack_frames *frames, struct recursion *recursion)
{
    CLEANUP(address_map_free) struct address_map counts = {0};
    CLEANUP(arena_free) struct arena arena = {0};
    vector_for_each (frame, frames) {
        struct call_count *call = address_map_get(&counts, key_of(frame));
        if (!call && !((call = arena_alloc(&arena, 1, sizeof *call)) &&
                       address_map_put(&counts, key_of(frame), call)))
            return false;
        recursion->depth = max_u64(recursion->depth, ++call->count);
    }
    for (size_t i = frames->count; i--;) {
        struct call_count *call = address_map_get(&counts, key_of(&frames->items[i]));
        if (call->is_listed || call->count < max_u64(LEAST_DEPTH, recursion->depth / LEAST_SHARE))
            continue;
        call->is_listed = true;
        if (!vector_push(&recursion->cycle, &frames->items[i]))
            return false;
    }
    return true;
}
