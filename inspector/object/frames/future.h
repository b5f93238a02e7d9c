/* The futures and tasks of the _asyncio module. */
#pragma once

#include "object/frames/frame_facts.h"
#include "object/object.h"

/* "pending", "cancelled" or "finished" */
const char *future_state_name(enum future_state state);

/* For an object of `future_kind` or `task_kind`. */
MUST_CHECK bool future_read_state(struct python *python, address_t future,
                                  enum future_state *state);

/* Appends what get_name() gives for the object that a task keeps as its name. */
MUST_CHECK bool task_append_name(struct python *python, address_t name, struct text *out);
