/* Frames and their variables, as JSON and as lines. */
#pragma once

#include "command/threads/values.h"
#include "runtime/stacks/frames.h"

/* Each writes keys into the open record, or lines that start `indent` columns in. */
void frame_report(struct value_printer *values, const struct stack_frame *frame, int indent);
void frame_report_locals(struct value_printer *values, const struct stack_frame *frame, int indent);

/* A list of frames, with a line in place of each run of folded ones. */
void frame_report_all(struct value_printer *values, const char *key, const stack_frames *frames,
                      int indent);
