#include "heap/audit/hands.h"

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
    if (survey_block_at(heap->python, &heap->survey, sp, &block))
        return block.start + block.pool.block_size;
    vector_for_each (window, &heap->survey.extents.windows) {
        if (sp - window->start < window->size)
            return window->start + window->size;
    }
    return 0;
}

static bool take_thread(struct heap *heap, const struct native_thread *thread, uint64_t depth,
                        struct hand *hand)
{
    address_t end = thread ? stack_end(heap, thread->sp) : 0;
    if (!end) {
        hand->is_unknown = true;
        return true;
    }
    for (size_t i = 0; i < NATIVE_THREAD_REGISTERS; i++) {
        if (!vector_push(&hand->words, native_thread_register(thread, i)))
            return false;
    }
    end = min_u64(end, thread->sp + depth);
    for (address_t at = align_up(thread->sp - RED_ZONE, WORD); at + WORD <= end; at += WORD) {
        const uint8_t *word = extents_peek(&heap->survey.extents, at, WORD);
        if (word && load_word(word) && !vector_push(&hand->words, load_word(word)))
            return false;
    }
    return true;
}

static int compare_words(const void *left, const void *right)
{
    return compare_u64(*(const address_t *)left, *(const address_t *)right);
}

bool hands_read(struct heap *heap, struct hands *hands)
{
    struct target *target = heap->python->target;
    CLEANUP(thread_list_free) struct thread_list list = {0};
    if (!thread_list_make(heap->python, &list))
        return false;
    vector_for_each (thread, &list.threads) {
        bool runs = thread->is_attached && !(thread->native && thread->native->crashed);
        if (runs && !take_thread(heap, thread->native, INNERMOST_STACK, &hands->running))
            return false;
    }
    /* An interpreter that is starting or ending may not know the thread that works on it. */
    bool any_may_run = !list.threads.count || list.damage;
    for (size_t i = 0; i < target_thread_count(target); i++) {
        const struct native_thread *thread = target_thread(target, i);
        if (!take_thread(heap, thread, WHOLE_STACK, &hands->any))
            return false;
        if (!thread->crashed &&
            (!take_thread(heap, thread, INNERMOST_STACK, &hands->innermost) ||
             (any_may_run && !take_thread(heap, thread, INNERMOST_STACK, &hands->running))))
            return false;
    }
    if (!target_thread_count(target))
        hands->any.is_unknown = hands->innermost.is_unknown = true;
    vector_sort(&hands->innermost.words, compare_words);
    vector_sort(&hands->running.words, compare_words);
    vector_sort(&hands->any.words, compare_words);
    return true;
}

void hands_free(struct hands *hands)
{
    vector_free(&hands->running.words);
    vector_free(&hands->innermost.words);
    vector_free(&hands->any.words);
}

bool hand_holds_range(const struct hand *hand, address_t start, uint64_t size)
{
    size_t low = 0;
    for (size_t high = hand->words.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (hand->words.items[middle] < start)
            low = middle + 1;
        else
            high = middle;
    }
    return hand->is_unknown || (low < hand->words.count && hand->words.items[low] - start < size);
}

bool hand_holds_block(const struct hand *hand, struct worker *worker, address_t address)
{
    struct block block;
    if (hand->words.count &&
        survey_block_at(worker->python, &worker->heap->survey, address, &block))
        return hand_holds_range(hand, block.start, block.pool.block_size);
    return hand_holds_range(hand, address - LARGEST_PREFIX,
                            LARGEST_PREFIX + worker->python->layout->object.shape.size);
}

struct search {
    const struct hand *hand;
    bool is_held;
};

static bool search_block(struct block_visitor *visitor, address_t address, uint64_t size)
{
    struct search *search = visitor->context;
    search->is_held = hand_holds_range(search->hand, address, size);
    return !search->is_held;
}

bool hand_holds_object(const struct hand *hand, struct worker *worker, struct object object)
{
    struct search search = {hand, false};
    if (!hand->words.count)
        return hand->is_unknown;
    return hand_holds_block(hand, worker, object.address) ||
           (!size_visit_known_blocks(worker->python, object,
                                     &(struct block_visitor){search_block, &search}) &&
            search.is_held);
}
