/* The parts of a report that the heap's commands share. */
#pragma once

#include "command/command.h"
#include "heap/holders/route.h"

/* A word for JSON; and for text, a phrase for a root that has no name. */
const char *rows_root_name(enum root_kind kind);
const char *rows_root_meaning(enum root_kind kind);

/* Into the open row: the kind of its "root", and an "operand" that leads to its end. */
void rows_report_start(struct request *request, const struct route *route);

/* Into the open row: its "object" and "expression", and the above. NO_OBJECT is all the roots. */
MUST_CHECK bool rows_report_holder(struct request *request, const struct trails *trails,
                                   object_id id);

/* The table "types", with each one's share of `bytes`. */
void rows_report_census(struct request *request, const tally_list *tallies, uint64_t bytes);

/* JSON only: a list of the first few as such rows. */
void rows_list_tallies(struct request *request, const char *key, const tally_list *tallies,
                       size_t most);

/* The same for a line of text: "1,200 shop.Order, 40 str, …" */
void rows_append_tallies(struct text *out, struct python *python, const tally_list *tallies,
                         size_t most);
