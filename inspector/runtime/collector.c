/* Most releases record only that some thread is collecting, so the thread has to be deduced. */
#include "runtime/collector.h"

#include "runtime/waits/peek.h"
#include "target/modules/module.h"
#include "target/regions.h"

enum {
    SEARCHED_STACK_BYTES = 256 << 10
};

#define COLLECTING_SYMBOL "collecting" /* Modules/gcmodule.c, before 3.7 */

static bool read_flag(struct python *python, address_t interpreter, uint64_t *flag)
{
    const struct layout *layout = python->layout;
    address_t variable = 0;
    if (layout->interpreter_collector.is_collecting.present)
        return read_field(python, interpreter, layout->interpreter_collector.is_collecting, flag);
    if (layout->runtime_collector.is_collecting.present)
        return read_field(python, python->runtime, layout->runtime_collector.is_collecting, flag);
    return !python->runtime &&
           module_find_symbol(layout->interpreter, COLLECTING_SYMBOL, &variable) &&
           read_field(python, variable, (struct field){.size = sizeof(int32_t)}, flag);
}

static bool started_collection(struct python *python, const struct collector_candidate *candidate)
{
    address_t first = peek_field(python, candidate->thread->interpreter.address,
                                 python->layout->interpreter_collector.frame);
    vector_for_each (frame, candidate->frames) {
        if (frame->address == first)
            return true;
    }
    return false;
}

/* While finalizers run, and other threads with them, the collector's lists start on its C stack. */
static bool has_list_of_garbage(struct python *python, const struct collector_candidate *candidate)
{
    const struct native_thread *native = candidate->thread->native;
    const struct region *stack = native ? target_region_at(python->target, native->sp) : NULL;
    if (!stack || python->features.free_threaded)
        return false;
    address_t end = min_u64(stack->end, native->sp + SEARCHED_STACK_BYTES);
    if (native->thread_pointer > native->sp)
        end = min_u64(end, native->thread_pointer); /* stacks may have merged into one mapping */
    for (address_t head = native->sp & -(address_t)WORD; head + 2 * WORD <= end; head += WORD) {
        address_t first = peek_word(python, head) & -(address_t)WORD;
        if (first - native->sp > end - native->sp && target_maps(python->target, first) &&
            is_circular_list(python, head) &&
            peek_type(python, first + python->layout->gc_head.shape.size))
            return true;
    }
    return false;
}

/* A free-threaded collector has no such lists. */
static bool runs_finalizer(struct python *python, const struct collector_candidate *candidate)
{
    vector_for_each (frame, candidate->frames) {
        if (python->features.free_threaded && peek_is_function(python, frame, "__del__"))
            return true;
    }
    return false;
}

/* At any other time, the collector lets no other thread run. */
static bool is_attached(struct python *python, const struct collector_candidate *candidate)
{
    (void)python;
    return candidate->thread->is_attached;
}

bool collector_find(struct python *python, address_t interpreter,
                    struct collector_candidate *candidates, size_t count)
{
    static bool (*const tests[])(struct python *, const struct collector_candidate *) = {
        started_collection, has_list_of_garbage, runs_finalizer, is_attached};
    uint64_t flag = 0;
    if (!read_flag(python, interpreter, &flag))
        return false;
    bool is_shared = !python->layout->interpreter_collector.is_collecting.present;
    for (size_t test = 0; flag && test < COUNT_OF(tests); test++) {
        struct collector_candidate *found = NULL;
        size_t found_count = 0;
        for (struct collector_candidate *each = candidates; each < candidates + count; each++) {
            bool belongs = is_shared ? each->thread->state != 0
                                     : each->thread->interpreter.address == interpreter;
            if (belongs && tests[test](python, each)) {
                found = each;
                found_count++;
            }
        }
        if (found_count)
            return found->is_collecting = found_count == 1;
    }
    return !flag;
}
