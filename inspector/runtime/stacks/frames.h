/* Describes frames for display: function, file, line, source text and variables. */
#pragma once

#include "object/frames/variables.h"
#include "runtime/source/check.h"

struct frame_local {
    const char *name;
    enum variable_role role;
    address_t value;
};

/* A code object, or the place in C that a return address belongs to. */
struct frame_code {
    const char *function; /* NULL for C without a symbol */
    const char *qualname; /* NULL before 3.11 */
    const char *file;
    int first_line;
    struct code_summary summary;
    struct source_file *source; /* after frame_reader_find_source() */

    bool is_native;
    bool is_interpreters; /* C that is part of CPython */
    address_t pc;
    address_t call_site;
    struct symbol symbol;
    const struct inlined_call *inlined; /* innermost first */
    size_t inlined_count;
};

struct stack_frame {
    struct frame_code *code;
    address_t address;          /* 0 for C, and in a traceback */
    int line;                   /* or NO_LINE */
    bool is_folded;             /* the frame is in the middle of a long recursion */
    size_t level;               /* among its stack's Python frames, from the innermost */
    address_t holder;           /* the coroutine or frame object that owns its variables, or 0 */
    struct frame_local *locals; /* NULL unless frame_reader_add_locals() was called */
    size_t local_count;
};

/* The frames of a stack, innermost first. */
typedef VECTOR(struct stack_frame) stack_frames;

/* Owns what the frames point to, and reads each code object, name and source file once. */
struct frame_reader {
    struct python *python;
    const char *damage; /* the first that was met, or NULL */
    uint64_t step_count;
    struct address_map codes;
    struct address_map places; /* the lines of the instructions that have been seen */
    struct address_map names;
    struct address_map checked_lines;
    struct sources sources;
    struct arena arena;
};

struct frame_reader frame_reader_start(struct python *python);
void frame_reader_free(struct frame_reader *reader);

/* Reports progress at intervals. Returns false if the work was cancelled. */
MUST_CHECK bool frame_reader_count_step(struct frame_reader *reader);

MUST_CHECK bool frame_reader_describe(struct frame_reader *reader, const struct frame *frame,
                                      size_t level, struct stack_frame *described);
MUST_CHECK bool frame_reader_describe_native(struct frame_reader *reader, address_t pc,
                                             address_t call_site, struct stack_frame *described);

/* Describes a traceback, which may be 0. After a failure, `frames` has the entries read so far. */
MUST_CHECK bool frame_reader_describe_traceback(struct frame_reader *reader, address_t traceback,
                                                stack_frames *frames);

/* Adds a frame's variables. Damage in them is noted in the reader, and is not a failure. */
MUST_CHECK bool frame_reader_add_locals(struct frame_reader *reader, const struct frame *frame,
                                        struct stack_frame *described);

/* Finds a frame's source, and reads only files. Call it for all frames before showing the first,
 * since any of them may prove that a file has changed. */
MUST_CHECK bool frame_reader_find_source(struct frame_reader *reader, struct stack_frame *frame);
