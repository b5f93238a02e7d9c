/* Frames and their variables, as JSON and as lines. */
#pragma once

#include "command/ref.h"
#include "runtime/stacks/frames.h"

/* Each writes keys into the open record, or lines that start `indent` columns in. The variables'
 * values are read from the target now, as they are written. */
MUST_CHECK bool frame_report(struct request *request, const struct stack_frame *frame, int indent);
MUST_CHECK bool frame_report_locals(struct request *request, const struct stack_frame *frame,
                                    int indent);

/* A list of frames, with a line in place of each run of folded ones. */
MUST_CHECK bool frame_report_all(struct request *request, const char *key,
                                 const stack_frames *frames, int indent);

/* The budget of a value, as --full asks. */
struct repr_budget frame_value_budget(const struct request *request);
