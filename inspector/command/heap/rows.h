/* The keys, templates and tables that several of the heap's commands report. */
#pragma once

#include "command/command.h"
#include "heap/holders/retention.h"
#include "heap/holders/route.h"

/* Templates: a note after a path, and a cell for a path or else for its inferred share of bytes. */
#define INFERRED_NOTE "{inferred?  {@warning inferred}}"
#define INFERRED_MARK "{inferred?inferred|{_inferred_share?{_inferred_share} inferred}}"

/* A template for a list from rows_list_tallies(): "1,200 shop.Order, 40 str, 7 int, …". */
#define TALLIES(key) "{" key "*3 {count} {type}}"

/* A template for a cell that is empty without native memory. */
#define NATIVE_CELL "{native_bytes?{native_bytes}}"

enum {
    TYPES_PER_HOLDER = 20
};

const char *rows_root_name(enum root_kind kind);

/* Adds "expression", "root", "operand" and "inferred"; and "_root", which describes a root that has
 * no name. */
void rows_add_route(struct report *report, const struct route *route,
                    const struct text *expression);

/* Appends the route's expression. A summary has its repeated steps folded. */
void rows_append_expression(const struct report *report, const struct route *route,
                            struct text *out);

/* Adds "_inferred_share", unless that share is too small to show. */
void rows_add_inferred_share(struct report *report, uint64_t inferred_bytes, uint64_t bytes);

/* Reports a table of types, with each type's share of `bytes`. */
void rows_report_census(struct request *request, const char *key, const tally_list *tallies,
                        uint64_t bytes);

/* Reports a list of the first `most` types. A summary gets just enough for TALLIES. */
void rows_list_tallies(struct request *request, const char *key, const tally_list *tallies,
                       size_t most);
