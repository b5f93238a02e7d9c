/*
 * Frames and values copied out of the target as text. A process runs on while they are reported,
 * and one that was caught halfway through a change can be read again before anything is said.
 */
#pragma once

#include "command/command.h"
#include "command/kept_ref.h"
#include "object/frames/variables.h"
#include "runtime/source/check.h"

struct local_picture {
    const char *name;
    enum variable_role role;
    const struct kept_ref *value;
};

/* A code object; or the place in C that a return address stands for. */
struct code_picture {
    const char *function; /* NULL for C without a symbol */
    const char *qualname; /* NULL before 3.11 */
    const char *file;
    int first_line;
    struct clues clues;
    struct source_file *source; /* after picture_find_source() */

    bool is_native;
    bool is_interpreters; /* C that is part of CPython */
    address_t pc;
    address_t call_site;
    struct symbol symbol;
    const struct inlined_call *inlined; /* innermost first */
    size_t inlined_count;
};

struct frame_picture {
    struct code_picture *code;
    int line;     /* or NO_LINE */
    size_t level; /* among its stack's Python frames, from the innermost */
    bool is_folded;
    struct local_picture *locals; /* NULL unless picture_locals() was called */
    size_t local_count;
};

typedef VECTOR(struct frame_picture) frame_pictures;

/* Owns pictures, and takes each code object and each value once. */
struct album {
    struct request *request;
    struct repr_budget budget;
    const char *damage; /* the first that was met, or NULL */
    uint64_t step_count;
    struct address_map codes;
    struct address_map values;
    struct address_map names;
    struct address_map checked_lines;
    struct sources sources;
    struct arena arena;
};

struct album album_start(struct request *request, struct repr_budget budget);
void album_free(struct album *album);

/* These read the target. Damage in a value or in the locals is noted, and is no failure. */
const struct kept_ref *picture_value(struct album *album, address_t address);
MUST_CHECK bool picture_frame(struct album *album, const struct frame *frame, size_t level,
                              struct frame_picture *picture);
MUST_CHECK bool picture_locals(struct album *album, const struct frame *frame,
                               struct frame_picture *picture);
MUST_CHECK bool picture_native_frame(struct album *album, address_t pc, address_t call_site,
                                     struct frame_picture *picture);

/* The rest reads only files. Find the source of all frames before reporting the first, since any
 * of them may show that a file has changed. */
MUST_CHECK bool picture_find_source(struct album *album, struct frame_picture *picture);

/* Its keys into the open record; or its lines, `indent` columns in. */
void picture_report(struct report *report, const struct frame_picture *picture, int indent);
void picture_report_locals(struct report *report, const struct frame_picture *picture, int indent);

/* A list of frames, with a line in place of each run of folded ones. */
void picture_report_all(struct report *report, const char *key, const frame_pictures *frames,
                        int indent);
