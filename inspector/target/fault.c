#include "target/fault.h"

#include "target/unwind/unwinder.h"

/* The kernel's struct sigcontext, which on x86-64 starts with r8 to r15, rdi, rsi, rbp, rbx, rdx,
 * rax and rcx. On aarch64 it has the address, x0 to x30, sp and pc, and later a list of records. */
enum {
    X86_CONTEXT_OFFSET = 40,
    X86_RCX = 14,
    X86_PC = 16,
    X86_ERROR = 19,
    X86_TRAP = 20,
    X86_ADDRESS = 22,
    AARCH64_CONTEXT_OFFSET = 128 + 176,
    AARCH64_PC = 33,
    AARCH64_RECORDS_OFFSET = AARCH64_CONTEXT_OFFSET + 288,
    AARCH64_SYNDROME_MAGIC = 0x45535201,
    AARCH64_MOST_RECORDS = 8,
};

/* arch/x86/include/asm/trapnr.h and trap_pf.h */
enum {
    TRAP_DIVIDE = 0,
    TRAP_STACK_SEGMENT = 12,
    TRAP_PROTECTION = 13,
    TRAP_PAGE = 14,
    PAGE_ERROR_WRITE = 1 << 1,
    PAGE_ERROR_FETCH = 1 << 4,
    LONGEST_X86_INSTRUCTION = 15,
};

/* arch/arm64/include/asm/esr.h */
enum {
    SYNDROME_CLASS_SHIFT = 26,
    SYNDROME_FETCH = 0x20,
    SYNDROME_DATA = 0x24,
    SYNDROME_WRITE = 1 << 6,
};

/* Where each register, by its number in an instruction, is in user_regs_struct and sigcontext. */
static const uint8_t thread_places[] = {10, 11, 12, 5, 19, 4, 13, 14, 9, 8, 7, 6, 3, 2, 1, 0};
static const uint8_t context_places[] = {13, 14, 12, 11, 15, 10, 9, 8, 0, 1, 2, 3, 4, 5, 6, 7};

static bool is_canonical(uint64_t address)
{
    return (uint64_t)((int64_t)(address << 16) >> 16) == address;
}

/* Returns the instruction's ModRM byte, and whether its base is one of r8 to r15. */
static const uint8_t *x86_find_operand(const uint8_t *code, bool *is_extended)
{
    for (unsigned count = 0; count < 4 && *code && strchr("\x66\xf0\xf2\xf3\x2e\x3e", *code);
         count++)
        code++;
    if (*code == 0xc4 || *code == 0x62) { /* the long VEX prefix, and EVEX */
        *is_extended = !(code[1] & 0x20);
        return code + (*code == 0xc4 ? 4 : 5);
    }
    if (*code == 0xc5)
        return code + 3;
    if (*code >> 4 == 4) /* REX */
        *is_extended = *code++ & 1;
    if (*code != 0x0f)
        return code + 1;
    return code + (code[1] == 0x38 || code[1] == 0x3a ? 3 : 2);
}

/* The processor tells no address for a pointer with its top bits set. The register that the
 * instruction names is believed only if it holds such a pointer. */
static void x86_find_pointer(struct target *target, address_t pc, const uint8_t *places,
                             struct fault *fault)
{
    const uint8_t *code = code_bytes(target, pc, LONGEST_X86_INSTRUCTION);
    bool is_extended = false;
    if (!code)
        return;
    const uint8_t *operand = x86_find_operand(code, &is_extended);
    unsigned mode = *operand >> 6;
    bool is_branch = operand[-1] == 0xff && mode == 3;
    unsigned base = operand[mode != 3 && (*operand & 7) == 4] & 7;
    uint64_t pointer = fault->registers[places[base + 8 * is_extended]];
    if ((mode == 3 && !is_branch) || (mode == 0 && base == 5) || is_canonical(pointer))
        return;
    fault->has_address = true;
    fault->address = pointer;
    fault->access = is_branch ? ACCESS_EXECUTE : ACCESS_UNKNOWN;
}

static bool x86_read_context(struct target *target, address_t frame, struct fault *fault)
{
    const uint64_t *saved = fault->registers;
    if (!target_read(target, frame + X86_CONTEXT_OFFSET, fault->registers,
                     (X86_ADDRESS + 1) * REGISTER_SIZE))
        return false;
    /* A sent signal leaves the trap of the last fault. `syscall` leaves its end in rcx, and a call
     * that is to be restarted has been moved back by its two bytes. */
    bool is_in_call = saved[X86_RCX] - saved[X86_PC] <= 2 && saved[X86_RCX];
    bool is_division = target->description.fatal_signal == SIGFPE;
    fault->is_instructions = !is_in_call && (saved[X86_TRAP] != TRAP_DIVIDE || is_division);
    if (!fault->is_instructions)
        return true;
    if (saved[X86_TRAP] == TRAP_PROTECTION || saved[X86_TRAP] == TRAP_STACK_SEGMENT)
        x86_find_pointer(target, saved[X86_PC], context_places, fault);
    if (saved[X86_TRAP] != TRAP_PAGE)
        return true;
    fault->has_address = true;
    fault->address = saved[X86_ADDRESS];
    fault->access = saved[X86_ERROR] & PAGE_ERROR_FETCH   ? ACCESS_EXECUTE
                    : saved[X86_ERROR] & PAGE_ERROR_WRITE ? ACCESS_WRITE
                                                          : ACCESS_READ;
    return true;
}

static bool aarch64_is_in_call(struct target *target, address_t pc)
{
    const uint32_t svc = 0xd4000001;
    const uint8_t *code = code_bytes(target, pc - sizeof svc, 2 * sizeof svc);
    return code &&
           (aarch64_instruction(code) == svc || aarch64_instruction(code + sizeof svc) == svc);
}

/* The kernel adds a record with the syndrome register after a fault. An emulator may not. */
static bool aarch64_read_context(struct target *target, address_t frame, struct fault *fault)
{
    struct {
        uint32_t magic;
        uint32_t size;
        uint64_t syndrome;
    } record = {0};
    if (!target_read(target, frame + AARCH64_CONTEXT_OFFSET, fault->registers,
                     sizeof fault->registers))
        return false;
    address_t at = frame + AARCH64_RECORDS_OFFSET;
    for (unsigned count = 0; count < AARCH64_MOST_RECORDS && record.magic != AARCH64_SYNDROME_MAGIC;
         count++, at += record.size) {
        if (!target_read(target, at, &record, sizeof record) || !record.size)
            break;
    }
    fault->address = fault->registers[0];
    if (record.magic != AARCH64_SYNDROME_MAGIC) {
        int signal = target->description.fatal_signal;
        fault->has_address = fault->is_instructions =
            (signal == SIGSEGV || signal == SIGBUS) &&
            !aarch64_is_in_call(target, fault->registers[AARCH64_PC]);
        return true;
    }
    unsigned class = record.syndrome >> SYNDROME_CLASS_SHIFT & 0x3f;
    fault->is_instructions = true;
    fault->has_address = class == SYNDROME_FETCH || class == SYNDROME_DATA;
    if (fault->has_address)
        fault->access = class == SYNDROME_FETCH            ? ACCESS_EXECUTE
                        : record.syndrome & SYNDROME_WRITE ? ACCESS_WRITE
                                                           : ACCESS_READ;
    return true;
}

static void read_last_signal(struct target *target, const struct native_thread *thread,
                             struct fault *fault)
{
    int64_t call = 0;
    *fault = (struct fault){.has_address = target->description.has_fault_address,
                            .address = target->description.fault_address};
    memcpy(fault->registers, thread->registers, sizeof fault->registers);
    fault->is_instructions =
        fault->has_address || ((thread->crashed || target->description.fatal_signal == SIGTRAP) &&
                               thread_get_activity(thread, target, &call) == NATIVE_RUNNING);
    if (fault->has_address && fault->address == thread->pc)
        fault->access = ACCESS_EXECUTE;
    if (fault->is_instructions && !fault->has_address && target->machine == EM_X86_64)
        x86_find_pointer(target, thread->pc, thread_places, fault);
}

void fault_find(struct target *target, const struct native_thread *thread,
                const struct native_stack *stack, struct fault *fault)
{
    read_last_signal(target, thread, fault);
    /* The outermost fault wins, since a handler may fault in its turn. */
    for (size_t i = 1; i < stack->count; i++) {
        struct fault earlier = {.frame = i};
        address_t context = stack->frames[i - 1].sp;
        bool was_interrupted = stack->frames[i].call_site == stack->frames[i].pc;
        if (was_interrupted &&
            (target->machine == EM_X86_64 ? x86_read_context(target, context, &earlier)
                                          : aarch64_read_context(target, context, &earlier)) &&
            (earlier.is_instructions || (!fault->is_instructions && !fault->frame)))
            *fault = earlier;
    }
}
