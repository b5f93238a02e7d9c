/* Reports stack frames and their variables. */
#pragma once

#include "command/threads/values.h"
#include "runtime/stacks/frames.h"

/* These add keys and sentences to the open record. */
void frame_report(struct report *report, const struct stack_frame *frame);
void frame_report_locals(struct value_cache *values, const struct stack_frame *frame);

/* Reports an indented list of frames, with a sentence in place of each run of folded frames. */
void frame_report_all(struct value_cache *values, const char *key, const stack_frames *frames);
