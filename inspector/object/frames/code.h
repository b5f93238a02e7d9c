/* Reads code objects: their line tables, their bytecode and the names of their variables. */
#pragma once

#include "object/frames/line_table.h"
#include "object/object.h"

enum {
    MAX_FRAME_SLOTS = 1 << 24
};

/* Consecutive items of a tuple of variable names. */
struct name_run {
    address_t items;
    uint32_t count;
};

struct code {
    address_t address;
    struct view view;
    struct name_run names[3]; /* locals, cells and free variables; from 3.11 all in the first */
    uint32_t variable_count;
    uint32_t slot_count; /* the number of variables plus the deepest value stack */
};

enum variable_role {
    ROLE_ARGUMENT,
    ROLE_LOCAL,
    ROLE_FREE, /* a variable of an enclosing function */
};

struct code_variable {
    address_t name; /* a string */
    enum variable_role role;
    bool has_cell;
};

/* From 3.11 a frame is a plain struct, which gets an object only on demand. */
static inline bool frames_are_objects(const struct layout *layout)
{
    return !layout->frame.owner.present;
}

MUST_CHECK bool code_open(struct python *python, address_t address, struct code *code);
MUST_CHECK bool code_variable(struct python *python, const struct code *code, uint32_t index,
                              struct code_variable *variable);

MUST_CHECK bool code_line_table(struct python *python, const struct code *code,
                                struct line_table *table);

/* Finds the line of the instruction that lies `offset` bytes in, or NO_LINE. */
MUST_CHECK bool code_line(struct python *python, const struct code *code, int64_t offset,
                          int *line);

/* Finds the bytecode. A free-threaded build has a copy for each thread; 0 is the original. */
MUST_CHECK bool code_bytecode(struct python *python, const struct code *code, uint64_t copy,
                              address_t *start, uint64_t *size);
