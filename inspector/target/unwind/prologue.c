/* Decodes a function's prologue to find how far the stack pointer is below the frame pointer. */
#include "target/unwind/unwinder.h"

enum {
    X86_LONGEST_INSTRUCTION = 15,
    STACK_PROBE_INTERVAL = 4096, /* -fstack-clash-protection makes a frame in steps of this size */
};

/* The bytes of an instruction's constant; -1 unless it is a plain one with a ModRM byte. */
static int x86_constant_size(uint8_t opcode, int full_size)
{
    static const uint8_t with_byte[] = {0x6b, 0x80, 0x83, 0xc0, 0xc1, 0xc6};
    static const uint8_t with_full[] = {0x69, 0x81, 0xc7};
    static const uint8_t without[] = {0x63, 0x8d, 0xd0, 0xd1, 0xd2, 0xd3};
    if (memchr(with_byte, opcode, sizeof with_byte))
        return 1;
    if (memchr(with_full, opcode, sizeof with_full))
        return full_size;
    bool is_arithmetic = opcode < 0x40 && (opcode & 7) < 4;
    bool is_move_or_test = opcode >= 0x84 && opcode <= 0x8b;
    return is_arithmetic || is_move_or_test || memchr(without, opcode, sizeof without) ? 0 : -1;
}

/* The same for the opcodes after 0x0f: bit tests, conditional moves, and moves of vectors. */
static int x86_extended_constant_size(uint8_t opcode)
{
    static const uint8_t without[] = {0x10, 0x11, 0x16, 0x28, 0x29, 0x57, 0x6c, 0x6e, 0x6f,
                                      0x7e, 0x7f, 0xaf, 0xb6, 0xb7, 0xbe, 0xbf, 0xd6, 0xef};
    if (opcode == 0xba)
        return 1;
    return opcode >> 4 == 4 || opcode >> 4 == 9 || memchr(without, opcode, sizeof without) ? 0 : -1;
}

/* Adds what the instruction takes from rsp. Gives its length, or 0 if the prologue ends with it. */
static size_t x86_decode(const uint8_t *start, uint64_t *depth)
{
    static const uint8_t prefixes[] = {0x64, 0x66, 0xf2, 0xf3};
    const uint8_t *next = start + (memchr(prefixes, *start, sizeof prefixes) != NULL);
    int full_size = *start == 0x66 ? 2 : 4;
    uint8_t rex = *next >> 4 == 4 ? *next++ : 0;
    uint8_t opcode = *next++;
    if (opcode >> 3 == 0x50 >> 3) { /* push: of rbx or r12 to r15, or else to align the stack */
        *depth += REGISTER_SIZE;
        return (rex & 1 ? opcode >= 0x54 : opcode == 0x53) ? (size_t)(next - start) : 0;
    }
    if (opcode >> 3 == 0xb8 >> 3) /* mov of a constant */
        return (size_t)(next - start + (rex & 8 ? 8 : full_size));

    int size =
        opcode == 0x0f ? x86_extended_constant_size(*next++) : x86_constant_size(opcode, full_size);
    if (size < 0)
        return 0;
    if (rex == 0x48 && (opcode == 0x81 || opcode == 0x83) && (*next == 0xec || *next == 0xc4)) {
        int32_t constant = (int32_t)(next[1] ^ 0x80) - 0x80;
        if (size > 1)
            memcpy(&constant, next + 1, sizeof constant);
        int64_t amount = *next == 0xec ? constant : -(int64_t)constant; /* sub, or add */
        *depth += amount > 0 ? (uint64_t)amount : 0;
        if (amount != STACK_PROBE_INTERVAL)
            return 0;
    }
    return (size_t)(next - start + size) + x86_operand_length(next);
}

static bool x86_depth(const uint8_t *code, uint64_t size, uint64_t stop, uint64_t *depth)
{
    static const uint8_t set_frame_pointer[] = {0x48, 0x89, 0xe5};
    const uint8_t *found = memmem(code, size, set_frame_pointer, sizeof set_frame_pointer);
    if (!found)
        return false;
    uint64_t at = (uint64_t)(found - code);
    for (size_t length = sizeof set_frame_pointer; length && (at += length) < size && at != stop;) {
        uint8_t instruction[X86_LONGEST_INSTRUCTION] = {0};
        memcpy(instruction, code + at, min_u64(sizeof instruction, size - at));
        length = x86_decode(instruction, depth);
    }
    return true;
}

static bool aarch64_depth(const uint8_t *code, uint64_t size, uint64_t stop, uint64_t *depth)
{
    bool is_set = false;
    for (uint64_t at = 0; at + 4 <= size && !(is_set && at == stop); at += 4) {
        uint32_t instruction = aarch64_instruction(code + at);
        uint32_t without_amount = instruction & 0xff8003ff;
        uint64_t amount = (uint64_t)(instruction >> 10 & 0xfff) << (instruction >> 22 & 1 ? 12 : 0);
        if (is_set && (instruction >> 26 & 7) == 5) /* a branch or a system call */
            break;
        /* add x29, sp, amount; then sub sp, sp, amount */
        if (without_amount == (is_set ? 0xd10003ff : 0x910003fd)) {
            *depth += amount;
            is_set = true;
        }
    }
    return is_set;
}

bool prologue_depth(const struct unwinder *unwinder, struct code_range function, address_t pc,
                    uint64_t *depth)
{
    uint64_t size = function.end - function.start;
    const uint8_t *code = code_bytes(unwinder->target, function.start, size);
    *depth = 0;
    return code &&
           (unwinder->is_x86 ? x86_depth : aarch64_depth)(code, size, pc - function.start, depth);
}
