#include "heap/allocators/thread_stacks.h"

#include "target/regions.h"
#include "target/threads.h"

enum {
    DESCRIPTOR_REACH = 2560, /* glibc's struct pthread lies this close to the thread pointer */
    USUAL_STACK_SIZE = 8 << 20,
};

/* Finds `stackblock` and `stackblock_size` of nptl/descr.h, whose offset depends on the version. */
static bool read_bounds(const struct allocator_map *map, const struct native_thread *thread,
                        const struct region *region, struct thread_stack *stack)
{
    address_t pointer = thread->thread_pointer & -(address_t)WORD;
    if (pointer <= thread->sp || pointer >= region->end)
        return false;
    for (address_t at = pointer - DESCRIPTOR_REACH; at < pointer + DESCRIPTOR_REACH; at += WORD) {
        const uint8_t *words = extents_peek(&map->extents, at, 2 * WORD);
        address_t start = words ? load_word(words) : 0;
        address_t end = words ? start + load_word(words + WORD) : 0;
        if (start && (start | end) % SMALLEST_PAGE_SIZE == 0 && start <= thread->sp &&
            end > pointer && end <= region->end) {
            stack->start = max_u64(start, region->start);
            stack->end = end;
            return true;
        }
    }
    return false;
}

static bool take_end(struct window stretch, void *end)
{
    *(address_t *)end = align_up(stretch.start + stretch.size, SMALLEST_PAGE_SIZE);
    return false;
}

/* A stack ends with its thread's own data, or else with the touched pages after its pointer. */
static void guess_bounds(const struct allocator_map *map, const struct native_thread *thread,
                         struct thread_stack *stack)
{
    if (thread->thread_pointer > thread->sp && thread->thread_pointer < stack->end)
        stack->end = align_up(thread->thread_pointer + 1, SMALLEST_PAGE_SIZE);
    else
        extents_visit(&map->extents, thread->sp, stack->end, take_end, &stack->end);
    if (stack->end - stack->start > USUAL_STACK_SIZE)
        stack->start = min_u64(stack->end - USUAL_STACK_SIZE, thread->sp & -SMALLEST_PAGE_SIZE);
}

static bool add_stack(const struct allocator_map *map, const struct native_thread *thread,
                      thread_stack_list *stacks)
{
    const struct region *region = target_region_at(map->extents.target, thread->sp);
    if (!region || region->path || allocator_span_at(map, thread->sp))
        return true;
    struct thread_stack stack = {region->start, region->end, thread->sp, thread->id};
    if (region->kind != REGION_STACK && !read_bounds(map, thread, region, &stack))
        guess_bounds(map, thread, &stack);
    size_t next = allocator_span_after(map, thread->sp);
    if (next)
        stack.start = max_u64(stack.start, map->spans.items[next - 1].end);
    if (next < map->spans.count)
        stack.end = min_u64(stack.end, map->spans.items[next].start);
    return vector_push(stacks, stack);
}

static void separate(thread_stack_list *stacks)
{
    size_t kept = 0;
    vector_sort_by(stacks, top);
    vector_for_each (stack, stacks) {
        stack->start = max_u64(stack->start, kept ? stacks->items[kept - 1].end : 0);
        if (stack->start <= stack->top && stack->top < stack->end)
            stacks->items[kept++] = *stack;
    }
    stacks->count = kept;
}

bool thread_stacks_find(const struct allocator_map *map, thread_stack_list *stacks)
{
    struct target *target = map->extents.target;
    struct regions regions = target_regions(target);
    for (size_t i = 0; i < target_thread_count(target); i++)
        if (!add_stack(map, target_thread(target, i), stacks))
            return false;
    /* This sorts after any thread that runs on it, and is then dropped. */
    vector_for_each (region, &regions)
        if (region->kind == REGION_STACK &&
            !vector_push(stacks,
                         (struct thread_stack){region->start, region->end, region->end - 1, 0}))
            return false;
    separate(stacks);
    return true;
}
