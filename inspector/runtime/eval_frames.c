#include "runtime/eval_frames.h"

#include "object/frames/frame_facts.h"

/* Matches by stack address, which needs no symbol and so also works with tail-call builds. */
static void find_by_address(const struct stack *stack, const struct native_stack *native,
                            size_t *places)
{
    size_t place = 0;
    for (size_t level = 0; level < stack->frames.count; level++) {
        address_t address = stack->frames.items[level].c_stack;
        while (place < native->count &&
               !(place + 1 < native->count && native->frames[place].sp <= address &&
                 address < native->frames[place + 1].sp))
            place++;
        places[level] = place;
    }
}

/* The compiler may have split the function, and named a part NAME.cold. */
static bool names_evaluator(const struct python *python, struct symbol symbol)
{
    const char *name = python->features.python2 ? PYTHON2_EVALUATOR_SYMBOL : EVALUATOR_SYMBOL;
    return symbol.name && strncmp(symbol.name, name, strlen(name)) == 0 &&
           strchr(".", symbol.name[strlen(name)]);
}

enum {
    JUMP_OPCODE = 0xe9, /* x86-64's, with 32 bits of distance */
    JUMP_SIZE = 5,
    JUMP_SEARCH_BYTES = 1024,
    LARGEST_COLD_PART = 64 << 10,
};

/* A stripped NAME.cold part has no name, but its first far jump leads into the function. */
static bool returns_into_evaluator(struct python *python, address_t start)
{
    const struct module *interpreter = python->layout->interpreter;
    const uint8_t *code = read_bytes(python, start, JUMP_SEARCH_BYTES + JUMP_SIZE);
    for (size_t at = 0; code && at < JUMP_SEARCH_BYTES; at++) {
        int64_t distance = (int32_t)load_unsigned(code + at + 1, sizeof(int32_t));
        address_t goal = start + at + JUMP_SIZE + (uint64_t)distance;
        struct symbol symbol;
        if (code[at] != JUMP_OPCODE || target_module_at(python->target, goal) != interpreter ||
            !target_symbol_at(python->target, goal, &symbol))
            continue;
        if (symbol.name || imaxabs(distance) > LARGEST_COLD_PART)
            return names_evaluator(python, symbol) && symbol.offset &&
                   imaxabs(distance) > LARGEST_COLD_PART;
    }
    return false;
}

static bool is_evaluator(struct python *python, const struct native_frame *frame)
{
    struct symbol symbol;
    if (target_module_at(python->target, frame->call_site) != python->layout->interpreter ||
        !target_symbol_at(python->target, frame->call_site, &symbol))
        return false;
    return symbol.name ? names_evaluator(python, symbol)
                       : returns_into_evaluator(python, frame->pc);
}

/* Counts the frames of the interpreters that the system thread entered before this one. */
static bool count_outer_frames(struct python *python, const struct thread_list *list,
                               const struct thread *thread, size_t *count)
{
    vector_for_each (other, &list->threads) {
        CLEANUP(stack_free) struct stack stack = {0};
        if (other->native == thread->native && other->interpreter.id < thread->interpreter.id &&
            !stack_read(python, other, &stack))
            return false;
        *count += stack.frames.count;
    }
    return true;
}

/* The innermost call may not have linked its frame yet, so count from the outside if possible. */
static void find_by_symbol(struct python *python, const struct stack *stack,
                           const struct native_stack *native, size_t outer_count, size_t *places)
{
    size_t calls = 0;
    for (size_t i = 0; native->complete && i < native->count; i++)
        calls += is_evaluator(python, &native->frames[i]);
    size_t skipped = calls - min_u64(calls, outer_count + stack->frames.count);
    size_t level = 0;
    for (size_t i = 0; i < native->count && level < stack->frames.count; i++) {
        if (!is_evaluator(python, &native->frames[i]))
            continue;
        if (skipped)
            skipped--;
        else
            places[level++] = i;
    }
    while (level < stack->frames.count)
        places[level++] = native->count;
}

bool eval_frames_find(struct python *python, const struct thread_list *list,
                      const struct thread *thread, const struct stack *stack,
                      const struct native_stack *native, size_t *places)
{
    size_t outer_count = 0;
    if (!frames_are_objects(python->layout))
        find_by_address(stack, native, places);
    else if (count_outer_frames(python, list, thread, &outer_count))
        find_by_symbol(python, stack, native, outer_count, places);
    else
        return false;
    return true;
}
