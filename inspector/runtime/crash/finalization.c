#include "runtime/crash/finalization.h"

#include "object/proof/debug_offsets.h"
#include "object/read.h"

/* From 3.13 the function that finalizes is not exported, so its frame may have no name. */
static bool runtime_says_so(struct python *python)
{
    uint64_t offset = 0;
    address_t finalizer = 0;
    return debug_offset_read(python, "runtime_state.finalizing", &offset) &&
           read_word(python, python->runtime + offset, &finalizer) && finalizer;
}

static bool has_ending_frame(const struct crash_site *site)
{
    static const char *const names[] = {"Py_FinalizeEx", "Py_Finalize", "_Py_Finalize", "exit"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (site_find_function(site, SIZE_MAX, names[i]) != SIZE_MAX)
            return true;
    }
    return false;
}

/* Py_FinalizeEx() first waits for the other threads. Until then they run as usual. */
static bool waits_for_threads(const struct stack_snapshot *threads,
                              const struct native_thread *waiter)
{
    vector_for_each (owner, &threads->owners) {
        if (owner->thread.state->native == waiter &&
            (owner->wait.kind == WAIT_THREAD || owner->wait.kind == WAIT_LOCK))
            return true;
    }
    return false;
}

bool finalization_find(const struct crash_site *site, const struct stack_snapshot *threads,
                       bool *is_finalizing)
{
    struct target *target = site->python->target;
    *is_finalizing = runtime_says_so(site->python) || has_ending_frame(site);
    for (size_t i = 0; !*is_finalizing && i < target_thread_count(target); i++) {
        CLEANUP(native_stack_free) struct native_stack stack = {0};
        const struct native_thread *thread = target_thread(target, i);
        if (thread->id != target_describe(target)->pid || thread == site->thread ||
            waits_for_threads(threads, thread))
            continue;
        if (!target_unwind(target, thread, &stack))
            return false;
        *is_finalizing = has_ending_frame(
            &(struct crash_site){site->python, .frames = stack.frames, .count = stack.count});
    }
    return true;
}
