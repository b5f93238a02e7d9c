/* The parts of a report that the heap's commands share. */
#pragma once

#include "command/command.h"
#include "heap/holders/retention.h"
#include "heap/holders/route.h"

/* A word for JSON; and for text, a phrase for a root that has no name. */
const char *rows_root_name(enum root_kind kind);
const char *rows_root_meaning(enum root_kind kind);

/* Into the open row: the kind of its "root", an "operand" for its end, and "inferred". */
void rows_report_start(struct request *request, const struct route *route);

/* The open row's cell "mark": whether its path is inferred, or else what part of its bytes is. */
void rows_mark_inferred(struct report *report, bool is_inferred, uint64_t inferred_bytes,
                        uint64_t bytes);

/* Into the open row: its "object", "expression" and "inferred_bytes", and all the above. */
MUST_CHECK bool rows_report_holder(struct request *request, const struct shortest_paths *shortest,
                                   const struct holder *holder);

/* The table "types", with each one's share of `bytes`. */
void rows_report_census(struct request *request, const tally_list *tallies, uint64_t bytes);

/* JSON only: a list of the first few as such rows. */
void rows_list_tallies(struct request *request, const char *key, const tally_list *tallies,
                       size_t most);

/* The same for a line of text: "1,200 shop.Order, 40 str, …" */
void rows_append_tallies(struct text *out, struct python *python, const tally_list *tallies,
                         size_t most);
