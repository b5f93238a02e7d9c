/*
 * Recovers a register that unwinding needs. For a sleeping thread the kernel reports only pc and
 * sp, but the CFI may need the frame pointer or aarch64's link register. Each candidate value is
 * accepted only if the machine code and the rest of the stack confirm it, because unused variables
 * in a frame still hold the frame records of earlier calls.
 */
#include "target/unwind/unwinder.h"

enum {
    MAX_FRAME_SIZE = 1 << 18,
    ARGUMENT_ROOM = 64,  /* arguments of a first call that were taken for part of the prologue */
    MAX_TRIALS = 64,     /* of unwinding to the end, for one register */
    CHECKED_CALLERS = 8, /* past these, stale frame records have led into live frames */
};

/* The caller that follows from one value of the register. */
struct trial {
    struct cursor caller;
    enum call_match match; /* of the caller's call with the frame's function */
};

static enum call_match match_caller(const struct unwinder *unwinder, const struct cursor *callee,
                                    const struct cursor *caller)
{
    struct code_range function;
    if (caller->is_running || !function_at(unwinder->target, cursor_call_site(callee), &function))
        return CALL_POSSIBLE;
    return call_leads_to(unwinder, caller->pc, function);
}

/* A signal handler's return address is set by the kernel, so no call precedes it. */
static bool is_signal_return(struct unwinder *unwinder, struct cursor cursor)
{
    return cursor_step(unwinder, &cursor) == STEP_TAKEN && cursor.is_running;
}

static bool reaches_end(struct unwinder *unwinder, struct cursor cursor)
{
    for (size_t count = 0; count < NATIVE_STACK_MAX_FRAMES; count++) {
        struct cursor callee = cursor;
        enum unwind_step step = cursor_step(unwinder, &cursor);
        if (step != STEP_TAKEN)
            return step == STEP_AT_END;
        if (count < CHECKED_CALLERS && match_caller(unwinder, &callee, &cursor) == CALL_EXCLUDED &&
            !is_signal_return(unwinder, cursor))
            return false;
    }
    return false;
}

static struct trial try_frame_pointer(struct unwinder *unwinder, const struct cursor *cursor,
                                      address_t value)
{
    struct trial trial = {.caller = *cursor};
    cursor_set(&trial.caller, unwinder->numbers.frame_pointer, value);
    trial.caller.recovered.frame_pointer = value;
    if (cursor_step(unwinder, &trial.caller) != STEP_TAKEN)
        return trial;
    trial.match = match_caller(unwinder, cursor, &trial.caller);
    if (trial.match == CALL_EXCLUDED && is_signal_return(unwinder, trial.caller))
        trial.match = CALL_POSSIBLE;
    return trial;
}

/* Moves the cursor outwards to the other one's depth, and tells whether the two are one frame. */
static bool leads_to(struct unwinder *unwinder, struct cursor *cursor, const struct cursor *other,
                     struct code_range callee)
{
    bool is_from_callee = false;
    while (cursor_sp(unwinder, cursor) < cursor_sp(unwinder, other)) {
        is_from_callee = range_holds(callee, cursor_call_site(cursor));
        if (cursor_step(unwinder, cursor) != STEP_TAKEN)
            return false;
    }
    return is_from_callee && cursor_sp(unwinder, cursor) == cursor_sp(unwinder, other);
}

/*
 * Searches a frame of varying size. The lowest record that leads to the thread's first function has
 * to come from a call that names this function, and every other such record has to be a recursive
 * call.
 */
static bool search_frame_record(struct unwinder *unwinder, struct cursor *cursor,
                                struct code_range function, address_t start)
{
    struct cursor found = {0};
    struct cursor follower = {0};
    unsigned trials = 0;
    uint64_t record[2];
    for (address_t address = start; address - start < MAX_FRAME_SIZE &&
                                    target_read(unwinder->target, address, record, sizeof record);
         address += REGISTER_SIZE) {
        if (!follows_call(unwinder, record[1] & unwinder->address_mask))
            continue;
        struct trial trial = try_frame_pointer(unwinder, cursor, address);
        if (trial.match == CALL_EXCLUDED ||
            (found.pc &&
             (trial.match != CALL_NAMED || leads_to(unwinder, &follower, &trial.caller, function))))
            continue;
        if (trials++ == MAX_TRIALS)
            return false;
        if (!reaches_end(unwinder, trial.caller))
            continue;
        if (found.pc || trial.match != CALL_NAMED)
            return false;
        found = follower = trial.caller;
    }
    if (found.pc)
        *cursor = found;
    return found.pc;
}

/* The prologue says where the record is, unless the function has since moved the stack pointer. */
static bool recover_frame_pointer(struct unwinder *unwinder, struct cursor *cursor,
                                  struct code_range function)
{
    uint64_t depth = 0;
    struct code_range whole;
    bool has_prologue = prologue_depth(unwinder, function, cursor->pc, &depth) ||
                        (main_part_of(unwinder, function, &whole) &&
                         prologue_depth(unwinder, whole, cursor->pc, &depth));
    address_t lowest = cursor_sp(unwinder, cursor) + depth;
    struct trial trial = has_prologue ? try_frame_pointer(unwinder, cursor, lowest)
                                      : (struct trial){.match = CALL_EXCLUDED};
    if (trial.match == CALL_NAMED ||
        (trial.match == CALL_POSSIBLE && reaches_end(unwinder, trial.caller))) {
        *cursor = trial.caller;
        return true;
    }
    return search_frame_record(unwinder, cursor, function, lowest - min_u64(depth, ARGUMENT_ROOM));
}

/*
 * A leaf's return address is nowhere in memory. Of the calls of the leaf in its own module, exactly
 * one has to be in a function that the return address in the next frame names.
 */
static bool recover_link_register(struct unwinder *unwinder, struct cursor *cursor,
                                  struct code_range function)
{
    struct cursor found = {0};
    for (address_t link = 0; (link = next_call_of(unwinder, function, link));) {
        struct cursor caller = *cursor;
        cursor_set(&caller, unwinder->numbers.return_address, link);
        caller.recovered.link = link;
        if (cursor_step(unwinder, &caller) != STEP_TAKEN)
            continue;
        struct cursor next = caller;
        if (cursor_step_with_recovery(unwinder, &next) != STEP_TAKEN ||
            match_caller(unwinder, &caller, &next) != CALL_NAMED)
            continue;
        if (found.pc)
            return false;
        found = caller;
    }
    if (found.pc)
        *cursor = found;
    return found.pc;
}

enum unwind_step cursor_step_with_recovery(struct unwinder *unwinder, struct cursor *cursor)
{
    enum unwind_step step = cursor_step(unwinder, cursor);
    struct code_range function;
    if (step != STEP_NEEDS_FRAME_POINTER && step != STEP_NEEDS_LINK_REGISTER)
        return step;
    return function_at(unwinder->target, cursor_call_site(cursor), &function) &&
                   (step == STEP_NEEDS_FRAME_POINTER
                        ? recover_frame_pointer(unwinder, cursor, function)
                        : recover_link_register(unwinder, cursor, function))
               ? STEP_TAKEN
               : STEP_FAILED;
}
