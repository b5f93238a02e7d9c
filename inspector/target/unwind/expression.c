/* Evaluates the DWARF expressions that call frame information uses. */
#include "target/unwind/unwinder.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
    MAX_OPERANDS = 16
};

/* An operation that takes no operand from the stack. */
static bool load(const Dwarf_Op *operation, const struct cursor *cursor, address_t frame_address,
                 uint64_t *value)
{
    unsigned code = operation->atom;
    uint64_t number = operation->number;
    uint64_t offset = 0;
    if (code == DW_OP_call_frame_cfa) {
        *value = frame_address;
        return true;
    }
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
        *value = code - DW_OP_lit0;
        return true;
    }
    if (code >= DW_OP_const1u && code <= DW_OP_consts) {
        *value = operation->number;
        return true;
    }
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31) {
        number = code - DW_OP_breg0;
        offset = operation->number;
    } else if (code == DW_OP_bregx) {
        offset = operation->number2;
    } else if (code != DW_OP_regx) {
        return false;
    }
    if (!cursor_knows(cursor, number))
        return false;
    *value = cursor->registers[number] + offset;
    return true;
}

static bool combine(unsigned code, uint64_t *left, uint64_t right)
{
    switch (code) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_or:
        *left |= right;
        return true;
    case DW_OP_shl:
        *left = right < 64 ? *left << right : 0;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    case DW_OP_drop:
        return true;
    default:
        return false;
    }
}

bool expression_evaluate(struct target *target, struct expression expression,
                         const struct cursor *cursor, address_t frame_address, uint64_t *result)
{
    const Dwarf_Op *operations = expression.operations;
    uint64_t stack[MAX_OPERANDS];
    size_t depth = 0;
    for (size_t i = 0; i < expression.count; i++) {
        const Dwarf_Op *operation = &operations[i];
        if (depth < MAX_OPERANDS && load(operation, cursor, frame_address, &stack[depth])) {
            depth++;
        } else if (depth && operation->atom == DW_OP_plus_uconst) {
            stack[depth - 1] += operation->number;
        } else if (depth && operation->atom == DW_OP_deref) {
            if (!target_read(target, stack[depth - 1], &stack[depth - 1], sizeof *stack))
                return false;
        } else if (depth > 1 && combine(operation->atom, &stack[depth - 2], stack[depth - 1])) {
            depth--;
        } else if (operation->atom != DW_OP_stack_value) {
            return false;
        }
    }
    if (depth)
        *result = stack[depth - 1];
    return depth;
}
