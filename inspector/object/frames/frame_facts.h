/* Facts of code, frames and tasks that DWARF does not record, with the CPython files for them. */
#pragma once

#include "object/facts.h"

/* Include/cpython/code.h. */
enum {
    CODE_FLAG_OPTIMIZED = 1 << 0, /* its variables are in slots, not in a mapping */
    CODE_FLAG_VARARGS = 1 << 2,
    CODE_FLAG_VARKEYWORDS = 1 << 3,
    CODE_FLAGS_RESUMABLE = 0x20 | 0x80 | 0x200, /* a generator, a coroutine or both */
    CODE_UNIT = 2, /* the bytes of an instruction from 3.6: its opcode, then its argument */
};

/* Include/internal/pycore_code.h: the bytes of co_localspluskinds. */
enum {
    SLOT_IS_CELL = 0x40,
    SLOT_IS_FREE = 0x80,
};

/* Objects/lnotab_notes.txt, for 3.10. */
enum {
    LINE_RANGE_HAS_NO_LINE = -128
};

/* InternalDocs/code_objects.md, and _PyCodeLocationInfoKind in Include/cpython/code.h. */
enum {
    LOCATION_FORM_SHIFT = 3,
    LOCATION_FORM_MASK = 15,
    LOCATION_LENGTH_MASK = 7,      /* instructions, less one */
    LOCATION_COLUMNS_PER_FORM = 8, /* of the first ten, whose second byte ends in a width */
    LOCATION_WIDTH_BITS = 4,
    LOCATION_FORM_SAME_LINE = 10, /* this and the next two advance by 0, 1 and 2 lines */
    LOCATION_FORM_NO_COLUMNS = 13,
    LOCATION_FORM_LONG = 14,
    LOCATION_FORM_NONE = 15,
    VARINT_BITS = 6,
    VARINT_CONTINUES = 1 << VARINT_BITS,
};

/* InternalDocs/exception_handling.md: an entry is four varints, each with its high bits first. */
enum {
    HANDLER_START,
    HANDLER_LENGTH,
    HANDLER_TARGET,
    HANDLER_DEPTH, /* of the value stack, shifted left by one */
    HANDLER_FIELDS,
};

/* Include/frameobject.h, to 3.10: a PyTryBlock is three ints, and the last is the stack's depth. */
enum {
    TRY_BLOCK_DEPTH_OFFSET = 8
};

/* Include/internal/pycore_stackref.h. Earlier builds never set these bits. */
enum {
    STACK_TAG_MASK = 3,
    STACK_TAG_UNCOUNTED = 1, /* borrowed, deferred or immortal; alone, it is NULL */
    STACK_TAG_NO_OBJECT = 2, /* a small integer, or an error */
};

/* _frameowner in Include/internal/pycore_interpframe_structs.h; before 3.14, pycore_frame.h. */
enum {
    OWNER_THREAD = 0,
    OWNER_GENERATOR = 1,
    OWNER_FRAME_OBJECT = 2,
    OWNER_C_STACK = 3, /* this and the next mark where C called the evaluation loop */
    OWNER_LAST = 4,
};

/* _framestate in Include/internal/pycore_frame.h; in 3.10, Include/cpython/frameobject.h. */
struct frame_states {
    int created; /* the next state is suspended; any others before `running` are in a yield from */
    int running;
    int cleared;
};

#define DELEGATING_STATE_SINCE PYTHON_VERSION(3, 13)

static inline struct frame_states frame_states_of(uint32_t version)
{
    if (version >= PYTHON_VERSION(3, 15))
        return (struct frame_states){.created = 0, .running = 4, .cleared = 5};
    return (struct frame_states){
        .created = version >= DELEGATING_STATE_SINCE ? -3 : -2, .running = 0, .cleared = 4};
}

/* _PyGen_yf() in Objects/genobject.c: what comes next in a generator that delegates. */
enum {
    OPCODE_YIELD_FROM = 72,      /* to 3.10 */
    RESUME_AFTER_YIELD_FROM = 2, /* in 3.11 and 3.12, the least argument of the RESUME */
};

/* fut_state in Modules/_asynciomodule.c. */
enum future_state {
    FUTURE_PENDING,
    FUTURE_CANCELLED,
    FUTURE_FINISHED,
};

#define TASK_NAME_PREFIX "Task-" /* from 3.12 a task keeps only the number until it is asked */
#define TASKS_LISTED_SINCE PYTHON_VERSION(3, 7)

/* Lib/contextlib.py: where a @contextmanager keeps its generator. */
#define MANAGER_GENERATOR "gen"

/* Python/ceval.c: 3.11.0 releases a returning frame's variables before it unlinks it (gh-99729). */
static inline bool clears_linked_frames(uint32_t version)
{
    return version >> 8 == PYTHON_VERSION(3, 11) >> 8;
}

/* Python/ceval.c: before 3.11, each call of this function runs one frame. */
#define EVALUATOR_SYMBOL "_PyEval_EvalFrameDefault"
#define PYTHON2_EVALUATOR_SYMBOL "PyEval_EvalFrameEx"
