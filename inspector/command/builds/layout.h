/* The parts of the layout command. */
#pragma once

#include "command/command.h"
#include "layout/compare.h"
#include "layout/input.h"

/* One entry of the "structs" record. `expands` shows the inside of nested structs too. */
void layout_report_struct(struct report *report, const struct catalog_entry *entry, bool expands);

/* The "summary" record: how the build stores headers and instance dicts. */
MUST_CHECK bool layout_report_summary(struct report *report, const struct layout_input *input);

/* "built_in": whether there is a `stripped` interpreter; it may be NULL. */
void layout_report_source(struct report *report, const struct layout_input *stripped);

/* Reads what it needs of both. With no names it compares the usual structs. */
MUST_CHECK bool layout_report_check(struct report *report, struct layout_input *checked,
                                    struct layout_input *baseline, const struct_names *names,
                                    bool expands);

/* Items of the "differences" list for an extension's version and the symbols that it needs. */
MUST_CHECK bool layout_report_extension(struct report *report, const struct layout_input *extension,
                                        const struct layout_input *interpreter, bool is_stable,
                                        bool *differs);

/* Items of the "differences" list for one struct. */
void layout_report_differences(struct report *report, const char *name,
                               const struct comparison *comparison);

/* "24", or for a bit-field "24:3", which is its lowest bit. */
void layout_append_offset(struct text *out, const struct c_member *member);
