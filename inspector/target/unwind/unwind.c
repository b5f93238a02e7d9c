/* Unwinds a thread's native stack, starting from its registers. */
#include "target/threads.h"
#include "target/unwind/unwinder.h"

static struct cursor first_cursor(const struct unwinder *unwinder,
                                  const struct native_thread *thread)
{
    /* For each DWARF register of x86-64, its place in user_regs_struct. */
    static const uint8_t places[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0};
    struct cursor cursor = {.pc = thread->pc, .is_running = true};
    size_t count = unwinder->is_x86 ? COUNT_OF(places) : DWARF_REGISTERS;
    for (unsigned number = 0; thread->has_registers && number < count; number++)
        cursor_set(&cursor, number, thread->registers[unwinder->is_x86 ? places[number] : number]);
    cursor_set(&cursor, unwinder->numbers.stack_pointer, thread->sp);
    return cursor;
}

bool target_unwind(struct target *target, const struct native_thread *thread,
                   struct native_stack *stack)
{
    *stack = (struct native_stack){0};
    if (!thread->pc && !thread->sp)
        return true;
    struct unwinder *unwinder = target_unwinder(target);
    if (!unwinder)
        return false;

    VECTOR(struct native_frame) frames = {0};
    struct cursor cursor = first_cursor(unwinder, thread);
    enum unwind_step step = STEP_TAKEN;
    while (step == STEP_TAKEN && frames.count < NATIVE_STACK_MAX_FRAMES) {
        struct native_frame frame = {cursor.pc, cursor_call_site(&cursor),
                                     cursor_sp(unwinder, &cursor)};
        if (!vector_push(&frames, frame)) {
            vector_free(&frames);
            return false;
        }
        step = cursor_step_with_recovery(unwinder, &cursor);
    }
    *stack =
        (struct native_stack){frames.items, frames.count, step == STEP_AT_END, cursor.recovered};
    return true;
}
