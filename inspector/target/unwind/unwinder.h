/* Types and functions that the files of the native unwinder share. */
#pragma once

#include "target/internal.h"
#include "target/threads.h"

#include <string.h>

enum {
    REGISTER_SIZE = 8,
    DWARF_REGISTERS = 32, /* aarch64's x0 to x30 and sp; x86-64 uses 17 of them */
};

/* DWARF's numbers for one architecture. */
struct register_numbers {
    unsigned frame_pointer;
    unsigned stack_pointer;
    unsigned return_address;
    uint32_t preserved; /* a bit for each register that a call leaves as it was */
};

struct unwinder {
    struct target *target;
    uint64_t generation; /* of the target, when this was made */
    struct Dwfl *dwfl;
    bool is_x86;
    struct register_numbers numbers;
    address_t address_mask; /* removes the signature from a return address */
};

/* A position in a native stack: one frame, and what is known of its registers. */
struct cursor {
    address_t pc;
    bool is_running; /* `pc` is the next instruction to run, and not a return address */
    bool is_guessed; /* its callee had no call frame information */
    uint32_t known;  /* a bit for each register */
    uint64_t registers[DWARF_REGISTERS];
    struct recovered_registers recovered;
};

static inline bool cursor_knows(const struct cursor *cursor, uint64_t number)
{
    return number < DWARF_REGISTERS && (cursor->known >> number & 1);
}

static inline void cursor_set(struct cursor *cursor, unsigned number, uint64_t value)
{
    cursor->registers[number] = value;
    cursor->known |= UINT32_C(1) << number;
}

static inline address_t cursor_call_site(const struct cursor *cursor)
{
    return cursor->pc - !cursor->is_running;
}

static inline address_t cursor_sp(const struct unwinder *unwinder, const struct cursor *cursor)
{
    return cursor->registers[unwinder->numbers.stack_pointer];
}

/* step.c: from a frame to its caller, by the call frame information (CFI). */

enum unwind_step {
    STEP_TAKEN,
    STEP_AT_END, /* the frame is the thread's first function */
    STEP_FAILED,
    STEP_NEEDS_FRAME_POINTER,
    STEP_NEEDS_LINK_REGISTER,
};

/* The target owns the unwinder. Returns NULL, with the error set, on failure. */
struct unwinder *target_unwinder(struct target *target);

/* Changes the cursor only if the step is taken. */
enum unwind_step cursor_step(struct unwinder *unwinder, struct cursor *cursor);

/* expression.c: a DWARF expression of the CFI. False if it needs what is not known. */
struct expression {
    const void *operations; /* libdw's Dwarf_Op */
    size_t count;
};

bool expression_evaluate(struct target *target, struct expression expression,
                         const struct cursor *cursor, address_t frame_address, uint64_t *result);

/* machine_code.c: decodes the few instructions that are needed to verify a frame. */

bool is_code(struct target *target, address_t address);

/* NULL if the bytes are not at hand. */
const uint8_t *code_bytes(struct target *target, address_t address, uint64_t size);

/* The length of a ModRM byte and what follows it. Two bytes must be readable. */
size_t x86_operand_length(const uint8_t *operand);

static inline uint32_t aarch64_instruction(const uint8_t *bytes)
{
    uint32_t instruction = 0;
    memcpy(&instruction, bytes, sizeof instruction);
    return instruction;
}

/* A function, or a cold part that the compiler has split from one, with the padding after it. */
struct code_range {
    address_t start;
    address_t end;
};

bool function_at(struct target *target, address_t address, struct code_range *function);

static inline bool range_holds(struct code_range range, address_t address)
{
    return range.start <= address && address < range.end;
}

enum call_match {
    CALL_EXCLUDED, /* no call comes before that address, or one that cannot lead there */
    CALL_POSSIBLE, /* through a pointer */
    CALL_NAMED,    /* the instructions name the function, perhaps by way of the PLT or a jump */
};

bool follows_call(const struct unwinder *unwinder, address_t return_address);

/* Whether the call before a return address can have led to the function. */
enum call_match call_leads_to(const struct unwinder *unwinder, address_t return_address,
                              struct code_range function);

/* Finds the function that a cold part belongs to: each of the two jumps into the other. */
bool main_part_of(const struct unwinder *unwinder, struct code_range part,
                  struct code_range *whole);

/* On aarch64: the return address of the next call of the function after `after` in its module. */
address_t next_call_of(const struct unwinder *unwinder, struct code_range function,
                       address_t after);

/* prologue.c */

/* How far the prologue moves the stack pointer below the frame pointer; false if it has none. */
bool prologue_depth(const struct unwinder *unwinder, struct code_range function, address_t pc,
                    uint64_t *depth);

/* recovery.c */

/* As cursor_step(), but first finds a register that the step needs, if its value can be proved. */
enum unwind_step cursor_step_with_recovery(struct unwinder *unwinder, struct cursor *cursor);
