/*
 * Unwinds one frame, using the call frame information (CFI) that libdwfl finds in our files.
 * libdwfl's own unwinder is not used, because it reports an unknown register as the end of the
 * stack, and release 0.188 cannot follow a signed return address.
 */
#include "target/modules/module.h"
#include "target/regions.h"
#include "target/shared_library.h"
#include "target/unwind/unwinder.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>

SHARED_LIBRARY(libdw, "libdw.so.1", "libdw 0.188 or later", LIBDWFL_FUNCTIONS)

/* x86-64 preserves rbx, rbp and r12 to r15, and aarch64 x19 to x29. */
static const struct register_numbers x86_64_numbers = {6, 7, 16, 0xf048};
static const struct register_numbers aarch64_numbers = {29, 31, 30, 0x3ff80000};

static int find_elf(Dwfl_Module *handle, void **user_data, const char *name, Dwarf_Addr base,
                    char **file_name, Elf **elf)
{
    (void)handle, (void)name, (void)base, (void)file_name, (void)elf;
    const struct binary *binary = module_binary(*user_data);
    return binary ? fcntl(binary->descriptor, F_DUPFD_CLOEXEC, 0) : -1;
}

/* Stripping leaves .eh_frame, but some code, such as musl's, has only .debug_frame. */
static int find_debug_file(Dwfl_Module *handle, void **user_data, const char *name, Dwarf_Addr base,
                           const char *file_name, const char *link, GElf_Word checksum,
                           char **debug_file_name)
{
    (void)handle, (void)name, (void)base, (void)file_name, (void)link;
    (void)checksum, (void)debug_file_name;
    struct binary *binary = module_binary(*user_data);
    struct binary *file = binary ? binary_local_debug_file(binary) : NULL;
    return file && binary_section_bytes(file, ".debug_frame").bytes
               ? fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0)
               : -1;
}

static bool report_modules(struct unwinder *unwinder)
{
    vector_for_each (item, &unwinder->target->modules_by_address) {
        struct module *module = *item;
        Dwfl_Module *handle =
            libdw.dwfl_report_module(unwinder->dwfl, module->path, module->start,
                                     module->mapped_end ? module->mapped_end : module_end(module));
        void **user_data = NULL;
        if (!handle)
            return false;
        libdw.dwfl_module_info(handle, &user_data, NULL, NULL, NULL, NULL, NULL, NULL);
        *user_data = module;
    }
    return libdw.dwfl_report_end(unwinder->dwfl, NULL, NULL) == 0;
}

/* Pointer authentication uses the bits that no address does. Not every core records the mask. */
static address_t find_address_mask(const struct unwinder *unwinder)
{
    const struct target *target = unwinder->target;
    address_t used = 1;
    vector_for_each (region, &target->regions)
        used |= region->end - 1;
    vector_for_each (module, &target->modules)
        used |= (*module)->start;
    return unwinder->is_x86 ? UINT64_MAX : UINT64_MAX >> __builtin_clzll(used);
}

static bool start(struct unwinder *unwinder)
{
    static const Dwfl_Callbacks files = {.find_elf = find_elf, .find_debuginfo = find_debug_file};
    unwinder->is_x86 = unwinder->target->machine == EM_X86_64;
    unwinder->numbers = unwinder->is_x86 ? x86_64_numbers : aarch64_numbers;
    unwinder->address_mask = find_address_mask(unwinder);
    unwinder->dwfl = libdw.dwfl_begin(&files);
    return (unwinder->dwfl && report_modules(unwinder)) ||
           fail(ERROR_SYSTEM, "cannot unwind native stacks: %s", libdw.dwfl_errmsg(-1));
}

struct unwinder *target_unwinder(struct target *target)
{
    if (!shared_library_check_room())
        return NULL;
    /* The modules may have changed since the target last ran. */
    if (target->unwinder && target->unwinder->generation != target->generation) {
        unwinder_destroy(target->unwinder);
        target->unwinder = NULL;
    }
    if (target->unwinder || !libdw_load())
        return target->unwinder;
    struct unwinder *unwinder = allocate_zeroed(sizeof *unwinder);
    if (!unwinder)
        return NULL;
    unwinder->target = target;
    unwinder->generation = target->generation;
    if (start(unwinder))
        target->unwinder = unwinder;
    else
        unwinder_destroy(unwinder);
    return target->unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    libdw.dwfl_end(unwinder->dwfl);
    free(unwinder);
}

/* The row of the CFI for an address, which the caller frees; or NULL. */
static Dwarf_Frame *find_rules(const struct unwinder *unwinder, address_t address)
{
    Dwfl_Module *module = libdw.dwfl_addrmodule(unwinder->dwfl, address);
    Dwarf_Addr bias = 0;
    Dwarf_Frame *rules = NULL;
    Dwarf_CFI *table = libdw.dwfl_module_eh_cfi(module, &bias);
    if (table && libdw.dwarf_cfi_addrframe(table, address - bias, &rules) == 0)
        return rules;
    table = libdw.dwfl_module_dwarf_cfi(module, &bias);
    return table && libdw.dwarf_cfi_addrframe(table, address - bias, &rules) == 0 ? rules : NULL;
}

enum rule {
    RULE_UNDEFINED,
    RULE_UNCHANGED,
    RULE_COMPUTED,
    RULE_FAILED,
};

static enum rule apply_rule(const struct unwinder *unwinder, Dwarf_Frame *rules, unsigned number,
                            const struct cursor *callee, address_t frame_address, uint64_t *value)
{
    Dwarf_Op room[3];
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (libdw.dwarf_frame_register(rules, (int)number, room, &operations, &count) != 0)
        return RULE_FAILED;
    if (!count)
        return operations ? RULE_UNDEFINED : RULE_UNCHANGED;
    unsigned last = operations[count - 1].atom;
    bool is_value = last == DW_OP_stack_value || last == DW_OP_regx;
    return expression_evaluate(unwinder->target, (struct expression){operations, count}, callee,
                               frame_address, value) &&
                   (is_value || target_read(unwinder->target, *value, value, sizeof *value))
               ? RULE_COMPUTED
               : RULE_FAILED;
}

static enum unwind_step find_frame_address(const struct unwinder *unwinder, Dwarf_Frame *rules,
                                           const struct cursor *callee, address_t *address)
{
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    unsigned pointer = unwinder->numbers.frame_pointer;
    if (libdw.dwarf_frame_cfa(rules, &operations, &count) != 0 || !count)
        return STEP_FAILED;
    if (expression_evaluate(unwinder->target, (struct expression){operations, count}, callee, 0,
                            address))
        return STEP_TAKEN;
    bool uses_pointer = operations->atom == DW_OP_breg0 + pointer ||
                        (operations->atom == DW_OP_bregx && operations->number == pointer);
    return uses_pointer && !cursor_knows(callee, pointer) ? STEP_NEEDS_FRAME_POINTER : STEP_FAILED;
}

static enum unwind_step step_by_rules(const struct unwinder *unwinder, Dwarf_Frame *rules,
                                      struct cursor callee, struct cursor *caller)
{
    const struct register_numbers *numbers = &unwinder->numbers;
    int column = libdw.dwarf_frame_info(rules, NULL, NULL, &caller->is_running);
    address_t frame_address = 0;
    if (column < 0 || column >= DWARF_REGISTERS)
        return STEP_FAILED;
    if (unwinder->is_x86)
        cursor_set(&callee, numbers->return_address, callee.pc); /* the PLT's rules read rip */
    enum unwind_step step = find_frame_address(unwinder, rules, &callee, &frame_address);
    enum rule rule =
        apply_rule(unwinder, rules, (unsigned)column, &callee, frame_address, &caller->pc);
    if (rule == RULE_UNDEFINED)
        return STEP_AT_END;
    if (step != STEP_TAKEN)
        return step;
    /* Only a function that has made no call still has its return address in the link register. */
    if (rule == RULE_FAILED || (rule == RULE_UNCHANGED && (unwinder->is_x86 || !callee.is_running)))
        return STEP_FAILED;
    if (rule == RULE_UNCHANGED && !cursor_knows(&callee, (unsigned)column))
        return STEP_NEEDS_LINK_REGISTER;
    if (rule == RULE_UNCHANGED)
        caller->pc = callee.registers[column];

    cursor_set(caller, numbers->stack_pointer, frame_address);
    for (unsigned number = 0; number < DWARF_REGISTERS; number++) {
        uint64_t value = 0;
        rule = apply_rule(unwinder, rules, number, &callee, frame_address, &value);
        /* libdw calls rbx undefined where the CFI does not mention it. */
        if (rule == RULE_COMPUTED)
            cursor_set(caller, number, value);
        else if (rule != RULE_FAILED && (numbers->preserved >> number & 1) &&
                 cursor_knows(&callee, number))
            cursor_set(caller, number, callee.registers[number]);
    }
    return STEP_TAKEN;
}

/* Generated code has no CFI, but it often keeps a frame record: a frame pointer, then a pc. */
static enum unwind_step step_by_frame_record(const struct unwinder *unwinder,
                                             const struct cursor *callee, struct cursor *caller)
{
    const struct register_numbers *numbers = &unwinder->numbers;
    struct module *module = target_module_at(unwinder->target, cursor_call_site(callee));
    address_t address = callee->registers[numbers->frame_pointer];
    uint64_t record[2];
    /* If the module has CFI but its file is missing, this method would skip frames. */
    if ((module && !module_binary(module)) || !cursor_knows(callee, numbers->frame_pointer) ||
        address < cursor_sp(unwinder, callee) ||
        !target_read(unwinder->target, address, record, sizeof record))
        return STEP_FAILED;
    address_t link = callee->registers[numbers->return_address];
    if (!unwinder->is_x86 && callee->is_running && cursor_knows(callee, numbers->return_address) &&
        link != record[1]) {
        /* The callee is a leaf, such as a PLT entry, so the record belongs to its caller. */
        *caller = *callee;
        caller->pc = link;
        caller->is_running = false;
    } else {
        caller->pc = record[1];
        cursor_set(caller, numbers->frame_pointer, record[0]);
        cursor_set(caller, numbers->stack_pointer, address + sizeof record);
    }
    caller->is_guessed = true;
    return STEP_TAKEN;
}

/* Stacks grow down. Only a signal handler's frame, on a stack of its own, may lie anywhere. */
static bool can_be_caller(const struct unwinder *unwinder, const struct cursor *callee,
                          const struct cursor *caller)
{
    address_t inner = cursor_sp(unwinder, callee);
    address_t outer = cursor_sp(unwinder, caller);
    if (outer == inner ? caller->pc == callee->pc : outer < inner && !caller->is_running)
        return false;
    /* A signal may have interrupted a call through a bad pointer. */
    if (caller->is_running)
        return true;
    return is_code(unwinder->target, caller->pc) &&
           (!(caller->is_guessed || callee->is_guessed) || follows_call(unwinder, caller->pc));
}

/* A call through a bad pointer has made no frame yet: its return address is where it was left. */
static enum unwind_step step_out_of_bad_call(const struct unwinder *unwinder,
                                             const struct cursor *callee, struct cursor *caller)
{
    address_t sp = cursor_sp(unwinder, callee);
    *caller = *callee;
    caller->is_running = false;
    caller->pc = callee->registers[unwinder->numbers.return_address];
    if (!unwinder->is_x86)
        return STEP_TAKEN;
    cursor_set(caller, unwinder->numbers.stack_pointer, sp + REGISTER_SIZE);
    return target_read(unwinder->target, sp, &caller->pc, REGISTER_SIZE) ? STEP_TAKEN : STEP_FAILED;
}

/* On aarch64 the kernel gives its code for returning from a signal handler no usable CFI. */
static bool is_aarch64_signal_return(const struct unwinder *unwinder, address_t pc)
{
    static const uint32_t code[] = {0xd2801168, 0xd4000001}; /* mov x8, rt_sigreturn; svc 0 */
    const uint8_t *bytes = unwinder->is_x86 ? NULL : code_bytes(unwinder->target, pc, sizeof code);
    return bytes && memcmp(bytes, code, sizeof code) == 0;
}

/* The kernel's rt_sigframe has a siginfo, then a ucontext with x0 to x30, sp and pc. */
static enum unwind_step step_by_signal_frame(const struct unwinder *unwinder,
                                             const struct cursor *callee, struct cursor *caller)
{
    enum {
        REGISTERS_OFFSET = 128 + 176 + 8
    };
    address_t saved = cursor_sp(unwinder, callee) + REGISTERS_OFFSET;
    *caller = (struct cursor){.is_running = true, .known = UINT32_MAX};
    return target_read(unwinder->target, saved, caller->registers, sizeof caller->registers) &&
                   target_read(unwinder->target, saved + sizeof caller->registers, &caller->pc,
                               sizeof caller->pc)
               ? STEP_TAKEN
               : STEP_FAILED;
}

/* Not every C library marks _start as the first function. */
static bool is_in_entry_routine(const struct unwinder *unwinder, const struct cursor *cursor)
{
    enum {
        ENTRY_ROUTINE_SIZE = 128
    };
    return cursor->pc - target_auxiliary_value(unwinder->target, AT_ENTRY) < ENTRY_ROUTINE_SIZE;
}

enum unwind_step cursor_step(struct unwinder *unwinder, struct cursor *cursor)
{
    CLEANUP(free_pointer) Dwarf_Frame *rules = find_rules(unwinder, cursor_call_site(cursor));
    struct cursor caller = {0};
    enum unwind_step step = STEP_FAILED;
    if (is_aarch64_signal_return(unwinder, cursor->pc))
        step = step_by_signal_frame(unwinder, cursor, &caller);
    else if (rules)
        step = step_by_rules(unwinder, rules, *cursor, &caller);
    else if (is_code(unwinder->target, cursor->pc))
        step = step_by_frame_record(unwinder, cursor, &caller);
    else if (cursor_knows(cursor, unwinder->numbers.frame_pointer))
        step = step_out_of_bad_call(unwinder, cursor, &caller);
    caller.pc &= unwinder->address_mask;
    caller.recovered = cursor->recovered;
    if (step == STEP_TAKEN && !can_be_caller(unwinder, cursor, &caller))
        step = STEP_FAILED;
    if (step == STEP_TAKEN)
        *cursor = caller;
    return step == STEP_FAILED && is_in_entry_routine(unwinder, cursor) ? STEP_AT_END : step;
}
