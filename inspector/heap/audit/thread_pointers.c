#include "heap/audit/thread_pointers.h"

#include "heap/size.h"
#include "object/children.h"
#include "runtime/threads.h"

enum {
    INNERMOST_STACK = 16 << 10, /* room for a signal's frame and the calls that it interrupted */
    WHOLE_STACK = 8 << 20,
    LARGEST_PREFIX = 4 * WORD,
};

/* A signal's handler may run on a stack that malloc gave. */
static address_t stack_end(struct heap *heap, address_t sp)
{
    struct block block;
    if (allocator_block_at(heap->python, &heap->map, sp, &block))
        return block.start + block.pool.block_size;
    const struct window *window = vector_last_at_most(&heap->map.extents.windows, start, sp);
    return window && sp - window->start < window->size ? window->start + window->size : 0;
}

static bool take_thread(struct heap *heap, const struct native_thread *thread, uint64_t depth,
                        struct pointer_set *pointers)
{
    address_t end = thread ? stack_end(heap, thread->sp) : 0;
    if (!end) {
        pointers->is_unknown = true;
        return true;
    }
    for (size_t i = 0; i < NATIVE_THREAD_REGISTERS; i++) {
        if (!vector_push(&pointers->words, (struct thread_word){thread->registers[i]}))
            return false;
    }
    end = min_u64(end, thread->sp + depth);
    /* libc keeps a thread's own block above its stack, which other memory may directly follow. */
    if (thread->thread_pointer > thread->sp)
        end = min_u64(end, thread->thread_pointer);
    for (address_t at = align_up(thread->sp - RED_ZONE, WORD); at + WORD <= end; at += WORD) {
        const uint8_t *word = extents_peek(&heap->map.extents, at, WORD);
        if (word && load_word(word) &&
            !vector_push(&pointers->words, (struct thread_word){load_word(word)}))
            return false;
    }
    return true;
}

bool thread_pointers_read(struct heap *heap, struct thread_pointers *thread_pointers)
{
    struct target *target = heap->python->target;
    CLEANUP(thread_list_free) struct thread_list list = {0};
    if (!thread_list_make(heap->python, &list))
        return false;
    vector_for_each (thread, &list.threads) {
        bool runs = thread->is_attached && !(thread->native && thread->native->crashed);
        if (runs && !take_thread(heap, thread->native, INNERMOST_STACK, &thread_pointers->running))
            return false;
    }
    /* An interpreter that is starting or ending may not know the thread that works on it. */
    bool any_may_run = !list.threads.count || list.damage;
    for (size_t i = 0; i < target_thread_count(target); i++) {
        const struct native_thread *thread = target_thread(target, i);
        if (!take_thread(heap, thread, WHOLE_STACK, &thread_pointers->any))
            return false;
        if (!thread->crashed &&
            (!take_thread(heap, thread, INNERMOST_STACK, &thread_pointers->innermost) ||
             (any_may_run &&
              !take_thread(heap, thread, INNERMOST_STACK, &thread_pointers->running))))
            return false;
    }
    if (!target_thread_count(target))
        thread_pointers->any.is_unknown = thread_pointers->innermost.is_unknown = true;
    vector_sort_by(&thread_pointers->innermost.words, value);
    vector_sort_by(&thread_pointers->running.words, value);
    vector_sort_by(&thread_pointers->any.words, value);
    return true;
}

void thread_pointers_free(struct thread_pointers *thread_pointers)
{
    vector_free(&thread_pointers->running.words);
    vector_free(&thread_pointers->innermost.words);
    vector_free(&thread_pointers->any.words);
}

bool pointer_set_has_range(const struct pointer_set *pointers, address_t start, uint64_t size)
{
    const struct thread_word *last =
        vector_last_at_most(&pointers->words, value, start + min_u64(size - 1, ~start));
    return pointers->is_unknown || (size && last && last->value >= start);
}

bool pointer_set_has_block(const struct pointer_set *pointers, struct worker *worker,
                           address_t address)
{
    struct block block;
    if (pointers->words.count &&
        allocator_block_at(worker->python, &worker->heap->map, address, &block))
        return pointer_set_has_range(pointers, block.start, block.pool.block_size);
    return pointer_set_has_range(pointers, address - LARGEST_PREFIX,
                                 LARGEST_PREFIX + worker->python->layout->object.shape.size);
}

struct search {
    const struct pointer_set *pointers;
    bool is_held;
};

static bool search_block(struct block_visitor *visitor, address_t address, uint64_t size)
{
    struct search *search = visitor->context;
    search->is_held = pointer_set_has_range(search->pointers, address, size);
    return !search->is_held;
}

bool pointer_set_has_object(const struct pointer_set *pointers, struct worker *worker,
                            struct object object)
{
    struct search search = {pointers, false};
    if (!pointers->words.count)
        return pointers->is_unknown;
    return pointer_set_has_block(pointers, worker, object.address) ||
           (!size_visit_known_blocks(worker->python, object,
                                     &(struct block_visitor){search_block, &search}) &&
            search.is_held);
}
