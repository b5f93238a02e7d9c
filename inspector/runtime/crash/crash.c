#include "runtime/crash/crash.h"

#include "object/read.h"
#include "runtime/crash/cxx_exception.h"
#include "runtime/crash/finalization.h"
#include "runtime/crash/messages.h"
#include "target/call_site.h"
#include "target/regions.h"

enum {
    NULL_REACH = 64 << 10, /* Linux maps nothing below this by default: vm.mmap_min_addr */
    MOST_C_FRAMES = 3,
    MOST_PYTHON_FRAMES = 2,
    MOST_STACK_WORDS = 64,
    OBJECT_REACH = 2 * WORD, /* from the collector's header to the type pointer's end */
};

static bool has_function(const struct crash_site *site, const char *name)
{
    return site_find_function(site, MOST_RUNTIME_FRAMES, name) != SIZE_MAX;
}

static enum crash_kind classify_fault(const struct crash_site *site, const struct crash *crash)
{
    const struct fault *fault = site->fault;
    if (!fault->has_address && crash->signal != SIGSEGV && crash->signal != SIGBUS)
        return CRASH_INSTRUCTION;
    if (overflow_caused_fault(site))
        return CRASH_STACK_OVERFLOW;
    if (crash->signal == SIGBUS && crash->region && crash->region->path)
        return CRASH_MAPPED_FILE;
    return fault->has_address && fault->address < NULL_REACH ? CRASH_NULL_POINTER
                                                             : CRASH_BAD_ADDRESS;
}

static enum crash_kind classify(const struct crash_site *site, const struct crash *crash)
{
    if (site->fault->is_instructions)
        return classify_fault(site, crash);
    if (crash->signal == SIGXCPU || crash->signal == SIGXFSZ || crash->signal == SIGSYS)
        return CRASH_LIMIT;
    size_t callers = site_skip_runtime(site);
    if (site_find_function(site, callers, "abort") != SIZE_MAX)
        return CRASH_ABORT;
    static const char *const senders[] = {"raise", "gsignal", "kill", "pthread_kill", "tgkill"};
    for (size_t i = 0; i < COUNT_OF(senders); i++) {
        if (site_find_function(site, callers, senders[i]) != SIZE_MAX)
            return CRASH_OWN_SIGNAL;
    }
    /* The frames may be missing or have no names, but kill(1) never sends to a single thread. */
    if (site->thread->crashed && !site->fault->frame)
        return crash->signal == SIGABRT ? CRASH_ABORT : CRASH_OWN_SIGNAL;
    return CRASH_NONE;
}

/* Gives the frame that asked for the abort. */
static bool explain_abort(const struct crash_site *site, struct crash *crash, size_t *first)
{
    struct fatal_error error = {0};
    bool is_read = fatal_error_find(site, &error);
    crash->message = error.message;
    crash->message_is_inferred = error.is_inferred;
    *first = error.was_called ? error.caller : site_skip_runtime(site);
    if (error.was_called)
        crash->abort_source = ABORT_BY_FATAL_ERROR;
    else if (message_append_libcs(site->python, &crash->message))
        crash->abort_source = ABORT_BY_LIBC;
    else
        cxx_exception_find(site, &crash->exception_type, &crash->exception_message);
    size_t terminate = site_find_function(site, MOST_RUNTIME_FRAMES, "std::terminate");
    if (!crash->abort_source &&
        (terminate != SIZE_MAX || has_function(site, "__cxa_call_terminate") ||
         has_function(site, "__gxx_personality_v0")))
        crash->abort_source = ABORT_BY_TERMINATE;
    /* A module may have the C++ library linked in. */
    if (terminate != SIZE_MAX && terminate >= *first)
        *first =
            terminate + 1 + (site_find_function(site, terminate + 2, "__cxa_throw") != SIZE_MAX);
    return is_read;
}

static bool needs_gil(const char *function)
{
    static const char *const exempt[] = {
        "PyMem_Raw",     "PyGILState_",    "PyThread",       "PyEval_Restore", "PyEval_Acquire",
        "PyMutex_",      "PyOS_",          "PyTraceMalloc_", "PyConfig_",      "Py_Fatal",
        "Py_Initialize", "Py_Finalize",    "Py_Main",        "Py_BytesMain",   "Py_RunMain",
        "Py_Exit",       "Py_DecodeLocale"};
    function += *function == '_';
    if (!strcmp(function, "PyThreadState_Get") || !strcmp(function, "Py_FatalError_TstateNULL"))
        return true;
    for (size_t i = 0; i < COUNT_OF(exempt); i++) {
        if (strncmp(function, exempt[i], strlen(exempt[i])) == 0)
            return false;
    }
    return true;
}

static bool is_attached(const struct crash *crash)
{
    vector_for_each (thread, &crash->snapshot.threads.threads) {
        if (thread->native == crash->thread->thread.state->native && thread->is_attached)
            return true;
    }
    return false;
}

/* The interpreter also releases the GIL itself, around a call of the C library. So the crash must
 * be in its own code, and other code must have entered that after the last Python frame. */
static bool check_gil(const struct crash_site *site, struct crash *crash)
{
    struct target *target = site->python->target;
    size_t entry = crash->abort_source == ABORT_BY_FATAL_ERROR ? site_skip_runtime(site) : 0;
    if (!site->python->interpreter || crash->snapshot.threads.damage || is_attached(crash) ||
        entry >= site->count || !site_is_interpreters(site, entry))
        return true;
    while (entry + 1 < site->count && site_is_interpreters(site, entry + 1))
        entry++;
    if (entry + 1 >= site->before_python ||
        code_is_runtimes(target, site->frames[entry + 1].call_site))
        return true;
    const char *name = code_name(target, call_site_callee(target, site->frames[entry + 1].pc));
    if (!*name)
        name = code_name(target, site->frames[entry].call_site);
    if (!(name = arena_copy(&crash->snapshot.reader.arena, name, strcspn(name, "."))))
        return false;
    crash->lacks_gil = needs_gil(name);
    crash->api_function = *name && !strstr(name, "Py_Fatal") ? name : NULL;
    return true;
}

static bool keep_frame(struct crash *crash, struct stack_frame *frame)
{
    return frame_reader_find_source(&crash->snapshot.reader, frame) &&
           vector_push(&crash->frames, frame);
}

/* Whether the frame only passes a call from Python on. */
static bool is_glue(struct target *target, const struct frame_code *code)
{
    static const char *const ffi_modules[] = {"libffi", "_ctypes.", "_cffi_backend.", NULL};
    return code->is_interpreters || code_is_in(target, code->call_site, ffi_modules);
}

/* Keeps the first frame, and after it the nearest that are neither glue nor the C library's. */
static bool choose_frames(struct crash *crash, size_t first)
{
    struct target *target = crash->snapshot.reader.python->target;
    size_t native_index = 0;
    size_t python_count = 0;
    bool has_own_code = false; /* outside the C library */
    vector_for_each (frame, &crash->thread->frames) {
        const struct frame_code *code = frame->code;
        if (!code->is_native && python_count++ < MOST_PYTHON_FRAMES && !keep_frame(crash, frame))
            return false;
        if (!code->is_native || native_index++ < first || python_count ||
            crash->frames.count == MOST_C_FRAMES)
            continue;
        bool is_runtimes = code_is_runtimes(target, code->call_site);
        if (crash->frames.count && (is_runtimes || (has_own_code && is_glue(target, code))))
            continue;
        if (!is_runtimes && !has_own_code)
            crash->is_in_interpreter = code->is_interpreters;
        has_own_code |= !is_runtimes;
        if (!keep_frame(crash, frame))
            return false;
    }
    return true;
}

static bool keep_words(const struct crash_site *site, struct crash *crash)
{
    for (size_t i = 0; i < COUNT_OF(crash->fault.registers); i++) {
        if (!vector_push(&crash->words, crash->fault.registers[i]))
            return false;
    }
    if (!site->frames)
        return true;
    address_t start = site->frames[0].sp;
    address_t end = site->frames[min_u64(MOST_C_FRAMES, site->count - 1)].sp;
    uint64_t word = 0;
    for (address_t at = start; at < min_u64(end, start + MOST_STACK_WORDS * WORD); at += WORD) {
        if (read_word(site->python, at, &word) && !vector_push(&crash->words, word))
            return false;
    }
    return true;
}

static bool explain_overflow(const struct crash_site *site, struct crash *crash)
{
    if (site->frames)
        crash->stack_bytes = site->frames[site->count - 1].sp - site->frames[0].sp;
    if (!recursion_find(&crash->thread->frames, &crash->recursion))
        return false;
    vector_for_each (call, &crash->recursion.cycle) {
        struct stack_frame *frames = crash->thread->frames.items;
        if (!frame_reader_find_source(&crash->snapshot.reader, &frames[*call - frames]))
            return false;
    }
    return true;
}

static size_t count_before_python(const stack_frames *frames)
{
    size_t count = 0;
    while (count < frames->count && frames->items[count].code->is_native)
        count++;
    return count;
}

static bool explain(struct python *python, const struct native_thread *thread, struct crash *crash)
{
    CLEANUP(native_stack_free) struct native_stack stack = {0};
    struct fault *fault = &crash->fault;
    if (!target_unwind(python->target, thread, &stack))
        return false;
    fault_find(python->target, thread, &stack, fault);
    size_t before_python = min_u64(count_before_python(&crash->thread->frames), stack.count);
    struct crash_site site = {python,
                              thread,
                              stack.count ? stack.frames + fault->frame : NULL,
                              stack.count - fault->frame,
                              before_python - min_u64(fault->frame, before_python),
                              fault};
    crash->region = fault->has_address ? target_region_at(python->target, fault->address) : NULL;
    crash->kind = classify(&site, crash);
    if (crash->kind == CRASH_NONE)
        return true;

    size_t first = crash->kind == CRASH_OWN_SIGNAL ? site_skip_runtime(&site) : 0;
    if ((crash->kind == CRASH_ABORT && !explain_abort(&site, crash, &first)) ||
        (crash->kind == CRASH_STACK_OVERFLOW && !explain_overflow(&site, crash)) ||
        !finalization_find(&site, &crash->snapshot, &crash->is_finalizing))
        return false;
    bool may_lack_gil = crash->kind == CRASH_NULL_POINTER || crash->kind == CRASH_BAD_ADDRESS ||
                        crash->kind == CRASH_ABORT;
    return (!may_lack_gil || check_gil(&site, crash)) &&
           choose_frames(crash, fault->frame + first) && keep_words(&site, crash);
}

bool crash_explain(struct python *python, struct stack_options options, struct crash *crash)
{
    if (!options.fatal_signal && !target_describe(python->target)->fatal_signal)
        return true;
    /* The thread that took the signal comes first. */
    crash->snapshot.options = (struct stack_options){
        .limit = 1,
        .reads_native_frames = true,
        .signalled_thread_id = options.signalled_thread_id,
        .fatal_signal = options.fatal_signal,
    };
    crash->snapshot.reader = frame_reader_start(python);
    if (!stack_snapshot_read_threads(&crash->snapshot))
        return false;
    const struct stack_owner *first = crash->snapshot.owners.items;
    if (!crash->snapshot.owners.count || !first->thread.fatal_signal)
        return true;
    crash->thread = first;
    crash->signal = first->thread.fatal_signal;
    if (first->thread.state->native)
        return explain(python, first->thread.state->native, crash);
    /* A debugger does not give the registers of a remote process. */
    crash->kind = crash->signal == SIGABRT                              ? CRASH_ABORT
                  : crash->signal == SIGSEGV || crash->signal == SIGBUS ? CRASH_BAD_ADDRESS
                                                                        : CRASH_INSTRUCTION;
    return choose_frames(crash, 0);
}

void crash_free(struct crash *crash)
{
    vector_free(&crash->frames);
    vector_free(&crash->recursion.cycle);
    vector_free(&crash->words);
    text_free(&crash->message);
    text_free(&crash->exception_type);
    text_free(&crash->exception_message);
    stack_snapshot_free(&crash->snapshot);
    *crash = (struct crash){0};
}

bool crash_involves(const struct crash *crash, address_t object)
{
    vector_for_each (word, &crash->words) {
        if (*word >= object - OBJECT_REACH && *word < object + OBJECT_REACH)
            return true;
    }
    return false;
}
