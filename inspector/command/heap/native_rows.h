/* The keys and tables that the heap's commands report for native memory. */
#pragma once

#include "command/command.h"
#include "heap/graph/graph.h"

/* Reports a node as ref_mention() does. A block's type is its name, and its repr gives its size. */
void native_rows_mention_node(struct request *request, const char *key, const struct graph *graph,
                              object_id id);

/* Reports the block that a question is about, as "object" and "block". */
void native_rows_report_block(struct request *request, const struct graph *graph, object_id id);

/* Reports a list of the first `most` tallies of heap/native/tally.h. */
void native_rows_list(struct report *report, const char *key, const struct native *native,
                      const tally_list *tallies, size_t most);

/* Reports a table of such tallies, with each one's share of `bytes`. */
void native_rows_report_names(struct report *report, const char *key, const struct native *native,
                              const tally_list *tallies, uint64_t bytes);

/* Reports the tables "unheld" and "unreferenced", of the native memory that no object holds. */
MUST_CHECK bool native_rows_report_unheld(struct request *request);
