/* Native stacks through libdwfl, which gets every file and byte from us and looks for none. */
#include "target/internal.h"
#include "target/shared_library.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <string.h>

SHARED_LIBRARY(libdw, "libdw.so.1", "libdw 0.188 or later", LIBDWFL_FUNCTIONS)

/* DWARF's numbers. */
enum {
    X86_64_SP = 7,
    AARCH64_LINK = 30,
    AARCH64_SP = 31,
};

struct unwinder {
    struct target *target;
    Dwfl *dwfl;
    Elf64_Ehdr header; /* from which libdwfl learns the architecture */
    Elf *elf;
    struct thread thread; /* as it is where unwinding starts */
    bool starts_at_call;
    VECTOR(struct native_frame) frames;
    bool out_of_memory;
};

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

static pid_t list_no_thread(Dwfl *dwfl, void *context, void **thread_context)
{
    (void)dwfl, (void)context, (void)thread_context;
    return 0;
}

static bool get_thread(Dwfl *dwfl, pid_t id, void *context, void **thread_context)
{
    (void)dwfl, (void)id;
    *thread_context = context;
    return true;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    (void)dwfl;
    const struct unwinder *unwinder = context;
    return target_read(unwinder->target, address, word, sizeof *word);
}

static bool set_registers(Dwfl_Thread *handle, void *context)
{
    /* For each DWARF register of x86-64, its place in user_regs_struct. */
    static const uint8_t places[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0};
    const struct unwinder *unwinder = context;
    const struct thread *thread = &unwinder->thread;
    bool is_x86 = unwinder->target->machine == EM_X86_64;
    libdw.dwfl_thread_state_register_pc(handle, thread->public.pc);
    if (!thread->public.has_registers)
        return libdw.dwfl_thread_state_registers(handle, is_x86 ? X86_64_SP : AARCH64_SP, 1,
                                                 &thread->public.sp);
    if (!is_x86)
        return libdw.dwfl_thread_state_registers(handle, 0, AARCH64_SP + 1, thread->registers);
    Dwarf_Word registers[COUNT_OF(places)];
    for (size_t index = 0; index < COUNT_OF(places); index++)
        registers[index] = thread->registers[places[index]];
    return libdw.dwfl_thread_state_registers(handle, 0, COUNT_OF(places), registers);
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

static bool start(struct unwinder *unwinder)
{
    static const Dwfl_Callbacks files = {.find_elf = find_elf, .find_debuginfo = find_debug_file};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = list_no_thread,
                                                  .get_thread = get_thread,
                                                  .memory_read = read_word,
                                                  .set_initial_registers = set_registers};
    unwinder->header = elf_core_header(unwinder->target->machine);
    unwinder->dwfl = libdw.dwfl_begin(&files);
    unwinder->elf = elf_memory((char *)&unwinder->header, sizeof unwinder->header);
    return (unwinder->dwfl && unwinder->elf && report_modules(unwinder) &&
            libdw.dwfl_attach_state(unwinder->dwfl, unwinder->elf, 1, &threads, unwinder)) ||
           fail(ERROR_SYSTEM, "cannot unwind native stacks: %s", libdw.dwfl_errmsg(-1));
}

static struct unwinder *target_unwinder(struct target *target)
{
    if (!shared_library_check_room())
        return NULL;
    if (target->unwinder || !libdw_load())
        return target->unwinder;
    struct unwinder *unwinder = calloc(1, sizeof *unwinder);
    if (!unwinder) {
        (void)fail_no_memory();
        return NULL;
    }
    unwinder->target = target;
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
    elf_end(unwinder->elf);
    free(unwinder);
}

/* Stacks grow down. Only a signal handler's frame, on a stack of its own, may lie anywhere. */
static bool follows(const struct native_frame *callee, const struct native_frame *frame)
{
    bool was_interrupted = frame->call_site == frame->pc;
    if (frame->sp == callee->sp)
        return frame->pc != callee->pc;
    return frame->sp > callee->sp || was_interrupted || !frame->sp;
}

static bool is_code(struct target *target, address_t address)
{
    const struct region *region = target_region_at(target, address);
    if (region && (region->executable || region->saved))
        return region->executable;
    return target_module_at(target, address) != NULL;
}

/* Without a module's tables libdwfl would follow a frame pointer, and pass over frames. */
static bool lacks_tables(struct target *target, address_t address)
{
    struct module *module = target_module_at(target, address);
    return module && !module_binary(module);
}

static int add_frame(Dwfl_Frame *state, void *context)
{
    struct unwinder *unwinder = context;
    struct native_frame frame = {0};
    bool is_running = false;
    if (!libdw.dwfl_frame_pc(state, &frame.pc, &is_running))
        return DWARF_CB_ABORT;
    frame.call_site = frame.pc - !is_running;
    frame.pc += unwinder->starts_at_call;
    unwinder->starts_at_call = false;
    libdw.dwfl_frame_reg(state, unwinder->target->machine == EM_X86_64 ? X86_64_SP : AARCH64_SP,
                         &frame.sp);

    size_t count = unwinder->frames.count;
    if (count == NATIVE_STACK_MAX_FRAMES ||
        (count && (!follows(&unwinder->frames.items[count - 1], &frame) ||
                   !is_code(unwinder->target, frame.pc))))
        return DWARF_CB_ABORT;
    unwinder->out_of_memory = !vector_push(&unwinder->frames, frame);
    return unwinder->out_of_memory || lacks_tables(unwinder->target, frame.call_site)
               ? DWARF_CB_ABORT
               : DWARF_CB_OK;
}

/* A call through a bad pointer has made no frame yet: its return address is where it was left. */
static bool step_out_of_bad_call(struct unwinder *unwinder)
{
    struct target *target = unwinder->target;
    struct thread *thread = &unwinder->thread;
    struct native_frame frame = {thread->public.pc, thread->public.pc, thread->public.sp};
    bool is_x86 = target->machine == EM_X86_64;
    address_t caller = thread->registers[AARCH64_LINK];
    if (!thread->public.has_registers || is_code(target, frame.pc) ||
        (is_x86 && !target_read(target, frame.sp, &caller, sizeof caller)) ||
        !is_code(target, caller))
        return true;
    thread_set_position(thread, target->machine, caller - 1,
                        frame.sp + (is_x86 ? sizeof caller : 0));
    unwinder->starts_at_call = true;
    return vector_push(&unwinder->frames, frame);
}

/* libdwfl takes a return address that it could not read for the mark of a first function. */
static bool ends_properly(struct target *target, const struct native_frame *last, int result)
{
    enum {
        START_ROUTINE_SIZE = 128
    };
    if (last->pc - target_auxiliary_value(target, AT_ENTRY) < START_ROUTINE_SIZE)
        return true;
    uint64_t word = 0;
    return result == 0 && target_module_at(target, last->call_site) &&
           target_read(target, last->sp, &word, sizeof word);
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
    unwinder->thread = *(const struct thread *)thread;
    unwinder->starts_at_call = false;
    unwinder->out_of_memory = !step_out_of_bad_call(unwinder);
    int result = libdw.dwfl_getthread_frames(unwinder->dwfl, 1, add_frame, unwinder);
    if (unwinder->out_of_memory) {
        vector_free(&unwinder->frames);
        return fail_no_memory();
    }
    stack->frames = unwinder->frames.items;
    stack->count = unwinder->frames.count;
    stack->complete =
        stack->count && ends_properly(target, &stack->frames[stack->count - 1], result);
    memset(&unwinder->frames, 0, sizeof unwinder->frames);
    return true;
}
