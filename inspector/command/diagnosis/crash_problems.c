#include "command/diagnosis/crash_problems.h"

#include "command/heap/findings.h"
#include "report/units.h"
#include "target/regions.h"

enum {
    MOST_FINDINGS_SHOWN = 3,
    MOST_CALLS_NAMED = 4,
};

static void append_calls(struct text *out, const frame_references *calls, const char *separator)
{
    for (size_t i = 0; i < min_u64(calls->count, MOST_CALLS_NAMED); i++) {
        text_append(out, i ? separator : "");
        problem_append_function(out, calls->items[i]);
    }
    if (calls->count > MOST_CALLS_NAMED)
        text_printf(out, "%s…", separator);
}

/* The C library picks its functions by the processor, and code of no module has no fixed place. */
static bool identifies_place(const struct crash *crash, const struct stack_frame *frame)
{
    return !frame->code->is_native ||
           (frame->code->symbol.module &&
            !code_is_runtimes(crash->snapshot.reader.python->target, frame->code->call_site));
}

/* Appends the frames up to the first of Python. */
static void append_place(struct text *out, const struct crash *crash, size_t most)
{
    size_t count = 0;
    vector_for_each (frame, &crash->frames) {
        if (!identifies_place(crash, *frame) || count == most)
            continue;
        text_append(out, count++ ? " < " : " in ");
        problem_append_function(out, *frame);
        if (!(*frame)->code->is_native)
            return;
    }
}

/* Only the first problem of a crash has its frames. */
static void locate(struct problem_list *list, struct problem *problem, const struct crash *crash)
{
    SCOPED_TEXT(id);
    bool is_first = true;
    vector_for_each (earlier, &list->all)
        is_first &= !earlier->frames;
    problem->frames = is_first ? &crash->frames : NULL;
    problem->owner = crash->thread;
    thread_format(&id, crash->thread->thread.state);
    PROBLEM_NEXT(list, problem, "stack", "--native", "--locals", "--thread", text_string(&id));
    if (!crash->recursion.cycle.count)
        append_place(&problem->signature, crash, SIZE_MAX);
}

static bool add_no_gil(struct problem_list *list, const struct crash *crash)
{
    bool is_free_threaded = crash->snapshot.reader.python->features.free_threaded;
    struct problem *problem = problem_add(
        list, PROBLEM_NO_GIL, "%s was called without %s",
        crash->api_function ? crash->api_function : "Python's C API",
        is_free_threaded ? "an attached thread state, which stands for the GIL" : "the GIL");
    if (!problem)
        return false;
    problem_add_evidence(problem,
                         crash->thread->address
                             ? "The thread had released it, as Py_BEGIN_ALLOW_THREADS does."
                             : "The thread has no thread state; PyGILState_Ensure() makes "
                               "one.");
    locate(list, problem, crash);
    return true;
}

static bool add_exception(struct problem_list *list, const struct crash *crash)
{
    const char *type = text_string(&crash->exception_type);
    struct problem *problem =
        crash->abort_source == ABORT_BY_TERMINATE
            ? problem_add(list, PROBLEM_CXX_EXCEPTION, "Uncaught C++ exception %s", type)
            : problem_add(list, PROBLEM_CXX_EXCEPTION, "Aborted on the C++ exception %s", type);
    if (!problem)
        return false;
    problem->message = crash->exception_message.bytes;
    text_printf(&problem->signature, " %s", type);
    locate(list, problem, crash);
    return true;
}

static struct problem *add_bad_access(struct problem_list *list, const struct crash *crash)
{
    static const char *const verbs[] = {[ACCESS_UNKNOWN] = "access to",
                                        [ACCESS_READ] = "read of",
                                        [ACCESS_WRITE] = "write to",
                                        [ACCESS_EXECUTE] = "call of"};
    const struct fault *fault = &crash->fault;
    const struct region *region = crash->region;
    bool is_null = crash->kind == CRASH_NULL_POINTER;
    struct problem *problem =
        problem_add(list, is_null ? PROBLEM_NULL_DEREFERENCE : PROBLEM_BAD_ADDRESS, "%s",
                    is_null ? "Null pointer" : "Bad address");
    if (!problem)
        return NULL;
    if (fault->has_address)
        text_printf(&problem->summary, ": %s " ADDRESS, verbs[fault->access], fault->address);
    else
        problem_add_evidence(problem, "The address is not known. The processor tells none for a "
                                      "pointer with its top bits set, or for a misaligned vector.");
    if (region)
        problem_add_evidence(problem, "The address is in %s memory%s%s.",
                             !region->readable   ? "protected"
                             : !region->writable ? "read-only"
                                                 : "writable",
                             region->path ? " of " : "", region->path ? region->path : "");
    else if (fault->has_address && !is_null)
        problem_add_evidence(problem, "Nothing is mapped at that address.");
    return problem;
}

static struct problem *add_overflow(struct problem_list *list, const struct crash *crash)
{
    const struct recursion *recursion = &crash->recursion;
    struct problem *problem = problem_add(list, PROBLEM_STACK_OVERFLOW, "Overflow of the C stack");
    if (!problem)
        return NULL;
    if (!recursion->cycle.count) {
        problem_add_evidence(problem, "No call repeats, so a frame is too large for the stack.");
        return problem;
    }
    /* The interpreter's own calls are the same in every recursion that passes through Python. */
    CLEANUP(vector_free) frame_references telling = {0};
    vector_for_each (call, &recursion->cycle) {
        if (!(*call)->code->is_interpreters && !vector_push(&telling, *call))
            return NULL;
    }
    const frame_references *named = telling.count ? &telling : &recursion->cycle;
    text_append(&problem->summary, " by the recursion of ");
    append_calls(&problem->summary, named, ", ");
    text_append(&problem->signature, " in ");
    append_calls(&problem->signature, named, " > ");
    problem->cycle = &recursion->cycle;
    problem_add_evidence(problem, "The recursion is %s calls deep, and takes %s.",
                         units_count((int64_t)recursion->depth).text,
                         units_bytes((int64_t)crash->stack_bytes).text);
    return problem;
}

static struct problem *add_bus_error(struct problem_list *list, const struct crash *crash)
{
    const struct region *region = crash->region;
    struct problem *problem =
        problem_add(list, PROBLEM_BUS_ERROR, "Bus error on the mapped file %s", region->path);
    if (problem)
        problem_add_evidence(
            problem,
            "Byte %s of it could not be reached: the file was truncated, or its "
            "file system is full or has failed.",
            units_count((int64_t)(region->file_offset + crash->fault.address - region->start))
                .text);
    return problem;
}

static struct problem *add_abort(struct problem_list *list, const struct crash *crash)
{
    static const char *const sources[] = {[ABORT_UNEXPLAINED] = "",
                                          [ABORT_BY_LIBC] = " by a failed check",
                                          [ABORT_BY_FATAL_ERROR] = " by Py_FatalError",
                                          [ABORT_BY_TERMINATE] = " by std::terminate"};
    struct problem *problem =
        problem_add(list, PROBLEM_ABORT, "Abort%s", sources[crash->abort_source]);
    if (!problem)
        return NULL;
    problem->message = crash->message.bytes;
    if (crash->message_is_inferred)
        problem_add_evidence(problem, "The message is inferred: it is a string of the caller's.");
    else if (!problem->message && !crash->exception_type.length)
        problem_add_evidence(problem, "No message is kept; standard error may have one.");
    return problem;
}

static const char *meaning_of(const struct crash *crash)
{
    switch (crash->kind == CRASH_OWN_SIGNAL ? 0 : crash->signal) {
    case SIGFPE:
        return "Integer division by zero, or its overflow";
    case SIGILL:
        return "Illegal instruction";
    case SIGXCPU:
        return "Limit of processor time exceeded";
    case SIGXFSZ:
        return "Limit of file size exceeded";
    case SIGSYS:
        return "Forbidden system call";
    default:
        return crash->kind == CRASH_OWN_SIGNAL ? "Fatal signal from the process itself" : "Trap";
    }
}

static struct problem *add_signal(struct problem_list *list, const struct crash *crash)
{
    struct problem *problem = problem_add(list, PROBLEM_SIGNAL, "%s", meaning_of(crash));
    if (!problem)
        return NULL;
    text_append_char(&problem->signature, ' ');
    signal_format(&problem->signature, crash->signal);
    if (crash->kind == CRASH_INSTRUCTION && crash->signal == SIGILL)
        problem_add_evidence(problem, "The code was built for a newer processor, or the compiler "
                                      "put a trap where it must never get.");
    return problem;
}

static bool add_signal_cause(struct problem_list *list, const struct crash *crash)
{
    static struct problem *(*const adders[])(struct problem_list *, const struct crash *) = {
        [CRASH_NULL_POINTER] = add_bad_access,
        [CRASH_BAD_ADDRESS] = add_bad_access,
        [CRASH_STACK_OVERFLOW] = add_overflow,
        [CRASH_MAPPED_FILE] = add_bus_error,
        [CRASH_INSTRUCTION] = add_signal,
        [CRASH_ABORT] = add_abort,
        [CRASH_LIMIT] = add_signal,
        [CRASH_OWN_SIGNAL] = add_signal};
    struct problem *problem = adders[crash->kind](list, crash);
    if (!problem)
        return false;
    problem->has_address = crash->fault.has_address;
    problem->address = crash->fault.address;
    if (!problem->cycle && !problem->message)
        append_place(&problem->summary, crash, 1);
    if (crash->fault.frame)
        problem_add_evidence(problem, "A handler, such as faulthandler's, then raised the signal "
                                      "that ended the process.");
    locate(list, problem, crash);
    return true;
}

static bool add_finalization(struct problem_list *list)
{
    struct problem *problem =
        problem_add(list, PROBLEM_FINALIZATION, "The crash came during finalization, at exit");
    if (!problem)
        return false;
    problem_add_evidence(problem, "Destructors, exit handlers and daemon threads may then use what "
                                  "the interpreter has already freed.");
    PROBLEM_NEXT(list, problem, "stack", "--native");
    return true;
}

static bool add_finding(struct problem *problem, const struct finding *finding,
                        const struct shortest_paths *paths)
{
    CLEANUP(object_path_free) struct object_path path = {0};
    if (paths && !finding_path_to_faulty(paths, finding, &path))
        return false;
    problem_add_evidence(problem, "%s at " ADDRESS ": %s", finding_kind_name(finding->kind),
                         finding->address, finding->message);
    if (path.expression.length)
        problem_add_evidence(problem, "  held as %s%s", path.expression.bytes,
                             path.is_inferred ? " (inferred)" : "");
    return true;
}

/* What an audit is certain of. */
struct corruption {
    const struct finding *findings;
    size_t count;
    const struct finding *involved; /* the one that the crash was working on, or NULL */
    const struct shortest_paths *paths;
};

static bool add_corruption(struct problem_list *list, const struct corruption *corruption,
                           const struct crash *crash)
{
    const struct finding *first =
        corruption->involved ? corruption->involved : corruption->findings;
    struct problem *problem =
        corruption->involved
            ? problem_add(list, PROBLEM_HEAP_CORRUPTION, "Crash on the corrupt object at " ADDRESS,
                          first->address)
            : problem_add(list, PROBLEM_HEAP_CORRUPTION, "The heap is corrupt in %s place%s",
                          units_count((int64_t)corruption->count).text,
                          corruption->count == 1 ? "" : "s");
    if (!problem || !add_finding(problem, first, corruption->paths))
        return false;
    size_t shown = 1;
    for (size_t i = 0; i < corruption->count && shown < MOST_FINDINGS_SHOWN; i++) {
        if (&corruption->findings[i] == first)
            continue;
        if (!add_finding(problem, &corruption->findings[i], corruption->paths))
            return false;
        shown++;
    }
    if (shown < corruption->count)
        problem_add_evidence(problem, "and %s more",
                             units_count((int64_t)(corruption->count - shown)).text);
    problem->has_address = true;
    problem->address = first->address;
    if (crash->kind)
        append_place(&problem->signature, crash, SIZE_MAX);
    else
        text_printf(&problem->signature, " %s", finding_kind_name(first->kind));
    PROBLEM_NEXT(list, problem, "verify");
    return true;
}

bool crash_problems_add(struct problem_list *list, const struct crash *crash,
                        const struct audit *audit, const struct shortest_paths *paths)
{
    struct corruption corruption = {.findings = audit ? audit->findings.items : NULL,
                                    .paths = paths};
    for (; audit && corruption.count < audit->findings.count; corruption.count++) {
        const struct finding *finding = &audit->findings.items[corruption.count];
        if (finding->is_doubt)
            break;
        if (!corruption.involved && crash_involves(crash, finding->address))
            corruption.involved = finding;
    }
    /* The interpreter's own code rarely faults on a sound heap. */
    bool is_cause = corruption.involved ||
                    (corruption.count && crash->is_in_interpreter &&
                     (crash->kind == CRASH_NULL_POINTER || crash->kind == CRASH_BAD_ADDRESS));
    return (!crash->lacks_gil || add_no_gil(list, crash)) &&
           (!crash->exception_type.length || add_exception(list, crash)) &&
           (!is_cause || add_corruption(list, &corruption, crash)) &&
           (!crash->kind || add_signal_cause(list, crash)) &&
           (!crash->is_finalizing || add_finalization(list)) &&
           (is_cause || !corruption.count || add_corruption(list, &corruption, crash));
}
