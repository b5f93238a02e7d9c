/*
 * Looks at the library's own objects to learn about a wait. What is absent or unreadable is 0, so
 * that it makes the wait less known and never makes the stack unreadable.
 */
#pragma once

#include "base/vector.h"
#include "object/frames/frame.h"
#include "object/proof/landmark.h"

address_t peek_attribute(struct python *python, address_t object, const char *name);

/* Finds `_name`, which Python 2's threading.py spells `_Class__name`. */
address_t peek_private(struct python *python, address_t object, const char *class,
                       const char *name);
address_t peek_variable(struct python *python, const struct frame *frame, const char *name);
int64_t peek_integer(struct python *python, address_t integer);
bool peek_is_text(struct python *python, address_t string, const char *text);

/* Returns a copy of a string in the arena, or NULL. */
const char *peek_text(struct python *python, address_t string, struct arena *arena);

/* Returns what a weak reference refers to, or 0 if that is dead. Any other object is returned. */
address_t peek_referent(struct python *python, address_t object);

/* Returns the object's type, or NULL. */
const struct type *peek_type(struct python *python, address_t object);

bool peek_is_function(struct python *python, const struct frame *frame, const char *name);
bool peek_is_in_module(struct python *python, const struct frame *frame, const char *name);

/* Gives a code object's co_names: the globals and attributes that it uses, in order of first use.
 */
struct name_run peek_used_names(struct python *python, address_t code);
bool peek_has_name(struct python *python, struct name_run names, const char *name);

/* Appends up to `most` items of a sequence, a set or a queue, or the keys of a dict. */
void peek_elements(struct python *python, address_t container, size_t most, address_list *elements);

/* Appends up to `most` of the callbacks of an ExitStack or an AsyncExitStack, outermost first. */
void peek_stacked_exits(struct python *python, address_t stack, size_t most, address_list *exits);
