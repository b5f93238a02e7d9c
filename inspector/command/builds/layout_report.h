/* The parts of the `layout` command's report. */
#pragma once

#include "command/command.h"
#include "layout/compare.h"
#include "layout/input.h"

/* Reports one entry of "structs". `expands` shows the inside of nested structs too. */
void layout_report_struct(struct report *report, const struct catalog_entry *entry, bool expands);

/* Reports "summary": how the build stores headers and instance dicts. */
MUST_CHECK bool layout_report_summary(struct report *report, const struct layout_input *input);

/* Reports "built_in", which is true for an interpreter without debug info. */
void layout_report_source(struct report *report, const struct layout_input *input);

/* Compares the named structs of two inputs, or else the default ones, and reports the result. */
MUST_CHECK bool layout_report_check(struct report *report, struct layout_input *checked,
                                    struct layout_input *baseline, const struct_names *names,
                                    bool expands);

/* Adds items to the "differences" list for one struct. */
void layout_report_differences(struct report *report, const char *name,
                               const struct comparison *comparison);

/* Adds "bit_shift" and "bit_width" for a bit-field, and "_offset": "24", or "24:3" for its lowest
 * bit. */
void layout_add_position(struct report *report, const struct c_member *member);
