/* Reads a Python frame, with its position and its references, in one form for every build. */
#pragma once

#include "object/children.h"
#include "object/frames/code.h"

struct frame {
    address_t address; /* of a _PyInterpreterFrame; before 3.11, of the frame object */
    address_t object;  /* its frame object, or 0 */
    address_t holder;  /* the object that owns its references; 0 if a thread owns them */
    address_t previous;
    address_t code; /* 0 in the marker that C leaves when it calls the evaluation loop */
    address_t globals;
    address_t namespace; /* the mapping of a module, a class body or an exec(); else 0 */
    int64_t offset;      /* of its instruction, in bytes; negative before the first */
    uint32_t variable_count;
    uint32_t stack_count; /* values after the variables; 0 where a running frame does not say */
    bool is_hidden;       /* from tracebacks: a marker, or a frame that is still being set up */
    bool is_entry;        /* the outermost frame of one C call of the evaluation loop */
    bool is_leaving;      /* the frame has returned, and its variables may have been freed */
    address_t c_stack;    /* from 3.11, in a thread's stack: an address in that call's C frame */
};

MUST_CHECK bool frame_open(struct python *python, address_t address, struct frame *frame);

/* Opens the frame of an object of KIND_FRAME. */
MUST_CHECK bool frame_open_object(struct python *python, address_t object, struct frame *frame);

/* Opens the frame that f_back gives. `caller->address` is 0 if there is none. */
MUST_CHECK bool frame_open_caller(struct python *python, const struct frame *frame,
                                  struct frame *caller);

/* Finds the frame's current line, which is NO_LINE for an instruction that has none. */
MUST_CHECK bool frame_line(struct python *python, const struct frame *frame, int *line);

/* Reads a word that may carry stack reference tags. `child->object` is 0 if it holds no object. */
MUST_CHECK bool frame_read_slot(struct python *python, address_t location, struct child *child);

/*
 * Visits the frame's slots as VIA_LOCAL, with the name in `key`, and its value stack as VIA_FIELD.
 * The slot of a captured variable holds its cell. From 3.11 it also visits the function, code,
 * namespace and frame object, and the borrowed globals and builtins, which were object fields.
 */
bool frame_visit_references(struct python *python, const struct frame *frame,
                            struct child_visitor *visitor);

static inline address_t frame_slot(const struct layout *layout, const struct frame *frame,
                                   uint64_t index)
{
    return frame->address + layout->frame.slots.offset + index * WORD;
}

/* Reads an entry of a traceback: its frame, and the line that the frame had reached then. */
MUST_CHECK bool traceback_open(struct python *python, address_t traceback, struct frame *frame,
                               int *line, address_t *next);
