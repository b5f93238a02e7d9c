/* Reads the state and the name of the futures and tasks of the _asyncio module. */
#pragma once

#include "object/frames/frame_facts.h"
#include "object/object.h"

/* Returns "pending", "cancelled" or "finished". */
const char *future_state_name(enum future_state state);

/* Reads the state of an object of KIND_FUTURE or KIND_TASK. */
MUST_CHECK bool future_read_state(struct python *python, address_t future,
                                  enum future_state *state);

/* Appends what get_name() gives for the object that a task keeps as its name. */
MUST_CHECK bool task_append_name(struct python *python, address_t name, struct text *out);
