/* Decodes calls and jumps, and finds the bounds of functions, on x86-64 and aarch64. */
#include "target/call_site.h"
#include "target/modules/module.h"
#include "target/regions.h"
#include "target/unwind/unwinder.h"

#include <dwarf.h>
#include <string.h>

enum {
    MAX_FUNCTION_SIZE = 1 << 20,
    MAX_JUMPS_IN_A_ROW = 3,
    MAX_FUNCTIONS_SEARCHED = 64,
    X86_LONGEST_CALL = 7, /* without its prefixes */
    ARGUMENT_BYTES = 32,  /* of the code before a call, and of the call */
};

bool is_code(struct target *target, address_t address)
{
    const struct region *region = target_region_at(target, address);
    if (region && (region->executable || region->saved))
        return region->executable;
    return target_module_at(target, address) != NULL;
}

const uint8_t *code_bytes(struct target *target, address_t address, uint64_t size)
{
    /* The file has a module's code even where the target's memory was not saved. */
    struct module *module = target_module_at(target, address);
    const struct binary *binary = module ? module_binary(module) : NULL;
    uint64_t linked = binary ? address - module_bias(module) : 0;
    const Elf64_Phdr *segment = binary ? binary_segment_at(binary, linked) : NULL;
    struct window window;
    if (segment && size <= segment->p_filesz - (linked - segment->p_vaddr))
        return file_range(&binary->file, segment->p_offset + linked - segment->p_vaddr, size);
    return target_window(target, address, size, &window) ? window.bytes + (address - window.start)
                                                         : NULL;
}

static uint64_t load_offset(const uint8_t *bytes)
{
    int32_t offset = 0;
    memcpy(&offset, bytes, sizeof offset);
    return (uint64_t)(int64_t)offset;
}

/* .eh_frame_hdr lists the start of each function in order, and stripping leaves it. */
bool function_at(struct target *target, address_t address, struct code_range *function)
{
    static const uint8_t usual_encodings[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                              DW_EH_PE_datarel | DW_EH_PE_sdata4};
    enum {
        COUNT_OFFSET = 8,
        TABLE_OFFSET = 12,
        ENTRY_SIZE = 8
    };
    struct module *module = target_module_at(target, address);
    const struct binary *binary = module ? module_binary(module) : NULL;
    if (!binary)
        return false;
    uint64_t bias = module_bias(module);
    const Elf64_Phdr *code = binary_segment_at(binary, address - bias);
    const Elf64_Phdr *index = segments_find(&binary->segments, PT_GNU_EH_FRAME);
    const uint8_t *header =
        index ? file_range(&binary->file, index->p_offset, index->p_filesz) : NULL;
    if (!code || !header || index->p_filesz < TABLE_OFFSET ||
        memcmp(header, usual_encodings, sizeof usual_encodings) != 0)
        return false;

    uint64_t low = 0;
    uint64_t high =
        min_u64(load_offset(header + COUNT_OFFSET), (index->p_filesz - TABLE_OFFSET) / ENTRY_SIZE);
    *function = (struct code_range){0, bias + code->p_vaddr + code->p_filesz};
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        address_t start =
            bias + index->p_vaddr + load_offset(header + TABLE_OFFSET + middle * ENTRY_SIZE);
        if (start <= address) {
            function->start = start;
            low = middle + 1;
        } else {
            function->end = min_u64(function->end, start);
            high = middle;
        }
    }
    return function->start && function->end - function->start <= MAX_FUNCTION_SIZE;
}

/* A call or a jump. `goal` is 0 if it goes through a pointer. */
struct branch {
    bool exists;
    address_t goal;
};

static struct branch branch_through(struct target *target, address_t slot)
{
    address_t goal = 0;
    return (struct branch){true, target_read(target, slot, &goal, sizeof goal) ? goal : 0};
}

size_t x86_operand_length(const uint8_t *operand)
{
    unsigned mode = operand[0] >> 6;
    bool has_index = mode != 3 && (operand[0] & 7) == 4;
    bool is_absolute = mode == 0 && (operand[has_index] & 7) == 5;
    return 1 + has_index + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

/* A slot that only the dynamic linker writes identifies its function, unlike a variable. */
static bool is_linkers_slot(struct target *target, address_t slot)
{
    struct module *module = target_module_at(target, slot);
    const struct binary *binary = module ? module_binary(module) : NULL;
    const Elf64_Phdr *fixed = binary ? segments_find(&binary->segments, PT_GNU_RELRO) : NULL;
    return fixed && slot - module_bias(module) - fixed->p_vaddr < fixed->p_memsz;
}

static struct branch x86_call_before(struct target *target, address_t address)
{
    uint8_t padded[X86_LONGEST_CALL + 1] = {0};
    const uint8_t *bytes = code_bytes(target, address - X86_LONGEST_CALL, X86_LONGEST_CALL);
    if (!bytes)
        return (struct branch){0};
    const uint8_t *end = (uint8_t *)memcpy(padded, bytes, X86_LONGEST_CALL) + X86_LONGEST_CALL;
    address_t goal = address + load_offset(end - 4);
    if (end[-5] == 0xe8 && is_code(target, goal))
        return (struct branch){true, goal};
    if (end[-6] == 0xff && end[-5] == 0x15 && is_linkers_slot(target, goal))
        return branch_through(target, goal);
    for (size_t length = 2; length <= X86_LONGEST_CALL; length++) {
        const uint8_t *start = end - length;
        if (start[0] == 0xff && (start[1] >> 3 & 7) == 2 &&
            1 + x86_operand_length(start + 1) == length)
            return (struct branch){.exists = true};
    }
    return (struct branch){0};
}

/* Instructions have no marked start, so any bytes that can be a jump are taken for one. */
static struct branch x86_jump_at(struct target *target, const uint8_t *bytes, uint64_t left,
                                 address_t address)
{
    if (left >= 5 && bytes[0] == 0xe9)
        return (struct branch){true, address + 5 + load_offset(bytes + 1)};
    if (left >= 6 && bytes[0] == 0x0f && bytes[1] >> 4 == 8)
        return (struct branch){true, address + 6 + load_offset(bytes + 2)};
    if (left >= 2 && bytes[0] == 0xeb)
        return (struct branch){true, address + 2 + (uint64_t)(int64_t)(int8_t)bytes[1]};
    if (left >= 6 && bytes[0] == 0xff && bytes[1] == 0x25 &&
        is_linkers_slot(target, address + 6 + load_offset(bytes + 2)))
        return branch_through(target, address + 6 + load_offset(bytes + 2));
    return (struct branch){.exists = left >= 2 && bytes[0] == 0xff && (bytes[1] >> 3 & 7) == 4};
}

/* A signed field of an aarch64 instruction. */
static uint64_t signed_bits(uint32_t instruction, unsigned lowest, unsigned count)
{
    return (uint64_t)((int64_t)((uint64_t)instruction << (64 - lowest - count)) >> (64 - count));
}

static struct branch aarch64_call(uint32_t instruction, address_t address)
{
    if (instruction >> 26 == 0x25) /* bl */
        return (struct branch){true, address + 4 * signed_bits(instruction, 0, 26)};
    return (struct branch){.exists = (instruction & 0xfefff000) == 0xd63f0000}; /* blr, blraa */
}

static struct branch aarch64_jump(uint32_t instruction, address_t address)
{
    if (instruction >> 26 == 0x05) /* b */
        return (struct branch){true, address + 4 * signed_bits(instruction, 0, 26)};
    if (instruction >> 24 == 0x54 || (instruction >> 25 & 0x3f) == 0x1a) /* b.cond, cbz, cbnz */
        return (struct branch){true, address + 4 * signed_bits(instruction, 5, 19)};
    return (struct branch){.exists = (instruction & 0xfefff000) == 0xd61f0000}; /* br, braa */
}

static struct branch call_before(const struct unwinder *unwinder, address_t address)
{
    if (unwinder->is_x86)
        return x86_call_before(unwinder->target, address);
    const uint8_t *bytes = address % 4 ? NULL : code_bytes(unwinder->target, address - 4, 4);
    return bytes ? aarch64_call(aarch64_instruction(bytes), address - 4) : (struct branch){0};
}

static struct branch jump_at(const struct unwinder *unwinder, const uint8_t *bytes, uint64_t left,
                             address_t address)
{
    if (unwinder->is_x86)
        return x86_jump_at(unwinder->target, bytes, left, address);
    return left >= 4 ? aarch64_jump(aarch64_instruction(bytes), address) : (struct branch){0};
}

bool follows_call(const struct unwinder *unwinder, address_t return_address)
{
    return is_code(unwinder->target, return_address) &&
           call_before(unwinder, return_address).exists;
}

/* Decodes the jump of a PLT entry. The result is absent if the address has no such entry. */
static struct branch follow_plt(const struct unwinder *unwinder, address_t address)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    const uint8_t *bytes = code_bytes(unwinder->target, address, 12);
    if (bytes && unwinder->is_x86) {
        size_t at = memcmp(bytes, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
        at += bytes[at] == 0xf2; /* bnd */
        if (bytes[at] == 0xff && bytes[at + 1] == 0x25)
            return branch_through(unwinder->target, address + at + 6 + load_offset(bytes + at + 2));
    } else if (bytes) {
        size_t at = aarch64_instruction(bytes) == 0xd503245f ? 4 : 0; /* bti c */
        uint32_t page = aarch64_instruction(bytes + at);              /* adrp x16 */
        uint32_t load = aarch64_instruction(bytes + at + 4);          /* ldr x17, [x16, offset] */
        uint64_t pages = signed_bits(page, 5, 19) << 2 | (page >> 29 & 3);
        if ((page & 0x9f00001f) == 0x90000010 && (load & 0xffc003ff) == 0xf9400211)
            return branch_through(unwinder->target, ((((address + at) >> 12) + pages) << 12) +
                                                        (uint64_t)(load >> 10 & 0xfff) * 8);
    }
    return (struct branch){0};
}

struct jump_search {
    const struct unwinder *unwinder;
    struct code_range wanted;
    unsigned functions_left;
};

/* A function may end by jumping to another, or go on in a part that lies elsewhere. */
static enum call_match search_jumps(struct jump_search *search, address_t entry, unsigned depth)
{
    const struct unwinder *unwinder = search->unwinder;
    struct branch stub = follow_plt(unwinder, entry);
    struct code_range function;
    if (range_holds(search->wanted, entry) || range_holds(search->wanted, stub.goal))
        return CALL_NAMED;
    entry = stub.exists ? stub.goal : entry;
    if (!function_at(unwinder->target, entry, &function) || function.start != entry)
        return depth && !stub.exists ? CALL_EXCLUDED : CALL_POSSIBLE;
    uint64_t size = function.end - entry;
    const uint8_t *bytes = code_bytes(unwinder->target, entry, size);
    if (!bytes || depth == MAX_JUMPS_IN_A_ROW || !search->functions_left)
        return CALL_POSSIBLE;
    search->functions_left--;

    enum call_match best = CALL_EXCLUDED;
    uint64_t stride = unwinder->is_x86 ? 1 : 4;
    for (uint64_t at = 0; at + stride <= size && best != CALL_NAMED; at += stride) {
        struct branch jump = jump_at(unwinder, bytes + at, size - at, entry + at);
        /* Two bytes look like a short jump too often to count unless they hit the very start. */
        bool is_short = unwinder->is_x86 && bytes[at] == 0xeb;
        if (!jump.exists || range_holds(function, jump.goal) ||
            (is_short && jump.goal != search->wanted.start))
            continue;
        enum call_match match =
            jump.goal ? search_jumps(search, jump.goal, depth + 1) : CALL_POSSIBLE;
        best = match > best ? match : best;
    }
    return best;
}

enum call_match call_leads_to(const struct unwinder *unwinder, address_t return_address,
                              struct code_range function)
{
    struct jump_search search = {unwinder, function, MAX_FUNCTIONS_SEARCHED};
    if (!is_code(unwinder->target, return_address))
        return CALL_EXCLUDED;
    struct branch call = call_before(unwinder, return_address);
    if (!call.goal)
        return call.exists ? CALL_POSSIBLE : CALL_EXCLUDED;
    return search_jumps(&search, call.goal, 0);
}

bool main_part_of(const struct unwinder *unwinder, struct code_range part, struct code_range *whole)
{
    uint64_t size = part.end - part.start;
    const uint8_t *bytes = code_bytes(unwinder->target, part.start, size);
    struct jump_search search = {unwinder, part, MAX_FUNCTIONS_SEARCHED};
    for (uint64_t at = 0; bytes && at < size; at += unwinder->is_x86 ? 1 : 4) {
        address_t goal = jump_at(unwinder, bytes + at, size - at, part.start + at).goal;
        bool is_short = unwinder->is_x86 && bytes[at] == 0xeb;
        if (goal && !is_short && !range_holds(part, goal) &&
            function_at(unwinder->target, goal, whole) && goal != whole->start &&
            search_jumps(&search, whole->start, MAX_JUMPS_IN_A_ROW - 1) == CALL_NAMED)
            return true;
    }
    return false;
}

address_t next_call_of(const struct unwinder *unwinder, struct code_range function, address_t after)
{
    struct module *module = target_module_at(unwinder->target, function.start);
    uint64_t bias = module_bias(module);
    const Elf64_Phdr *segment = binary_segment_at(module_binary(module), function.start - bias);
    if (!segment)
        return 0;
    address_t start = align_up(max_u64(after, bias + segment->p_vaddr), 4);
    address_t end = bias + segment->p_vaddr + segment->p_filesz;
    const uint8_t *bytes = start < end ? code_bytes(unwinder->target, start, end - start) : NULL;
    for (address_t at = start; bytes && at + 4 <= end; at += 4) {
        if (aarch64_call(aarch64_instruction(bytes + (at - start)), at).goal == function.start)
            return at + 4;
    }
    return 0;
}

address_t call_site_callee(struct target *target, address_t return_address)
{
    const struct unwinder decoder = {target, .is_x86 = target->machine == EM_X86_64};
    address_t goal = call_before(&decoder, return_address).goal;
    struct branch entry = goal ? follow_plt(&decoder, goal) : (struct branch){0};
    return entry.exists ? entry.goal : goal;
}

static bool x86_list_constants(struct target *target, const uint8_t *code, address_t start,
                               address_list *constants)
{
    enum {
        SHORTEST = 5 /* a call, or a move of 32 bits */
    };
    for (size_t end = ARGUMENT_BYTES - SHORTEST; end >= X86_LONGEST_CALL; end--) {
        const uint8_t *first = code + end - SHORTEST;
        uint64_t operand = load_offset(first + 1);
        bool is_lea = first[-2] >> 4 == 4 && first[-1] == 0x8d && (*first & 0xc7) == 5;
        if (*first == 0xe8 && is_code(target, start + end + operand))
            break;
        if ((is_lea || *first >> 3 == 0xb8 >> 3) &&
            !vector_push(constants, is_lea ? start + end + operand : operand))
            return false;
    }
    return true;
}

static bool aarch64_list_constants(const uint8_t *code, address_t start, address_list *constants)
{
    for (size_t at = ARGUMENT_BYTES - 8; at; at -= 4) {
        uint32_t add = aarch64_instruction(code + at);
        if (aarch64_call(add, start + at).exists)
            break;
        for (size_t before = at; add >> 22 == 0x244 && before;) {
            uint32_t page = aarch64_instruction(code + (before -= 4));
            uint64_t pages = signed_bits(page, 5, 19) << 2 | (page >> 29 & 3);
            if ((page & 0x9f00001f) != (0x90000000 | (add >> 5 & 31))) /* adrp of its source */
                continue;
            if (!vector_push(constants,
                             ((((start + before) >> 12) + pages) << 12) + (add >> 10 & 0xfff)))
                return false;
            break;
        }
    }
    return true;
}

bool call_site_constants(struct target *target, address_t return_address, address_list *constants)
{
    address_t start = return_address - ARGUMENT_BYTES;
    const uint8_t *code = code_bytes(target, start, ARGUMENT_BYTES);
    return !code ||
           (target->machine == EM_X86_64 ? x86_list_constants(target, code, start, constants)
                                         : aarch64_list_constants(code, start, constants));
}
