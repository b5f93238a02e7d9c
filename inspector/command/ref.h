/* A ref: how every command names an object in its report, as {"address", "type", "repr"}. */
#pragma once

#include "command/command.h"
#include "object/member.h"
#include "object/text/repr.h"

/* Null for address 0. What cannot be read is marked, and makes the report incomplete. */
MUST_CHECK bool ref_report(struct request *request, const char *key, address_t address,
                           struct repr_budget budget);

/* The same in JSON; in text, its repr as the next part of the line. The address is not 0, and
 * `is_cut` may be NULL. */
MUST_CHECK bool ref_report_inline(struct request *request, const char *key, address_t address,
                                  struct repr_budget budget, bool *is_cut);

/* As ref_report(), but into the open row, for a table whose rows are refs. */
MUST_CHECK bool ref_report_fields(struct request *request, address_t address,
                                  struct repr_budget budget);

/* The same for a value whose text has been made already. */
void ref_report_made(struct request *request, const char *key, address_t address,
                     const struct repr *repr);

/* The same for what a member holds. A C number or string has a null address. */
MUST_CHECK bool ref_report_value(struct request *request, const char *key,
                                 const struct member_value *value, struct repr_budget budget);

/* For a value in a table: in text, short enough to leave room for the other columns. */
struct repr_budget ref_cell_budget(const struct request *request);

/* The name of its class, which for a classic instance is more than its type. */
const char *ref_class_name(struct python *python, struct object object);

/* Starts a line of text with "shop.Order at 0x…". */
void ref_title(struct request *request, struct object object);

/* After a failure. If damage in the target caused it, notes that the report is incomplete and is
 * true, so that the command goes on. */
MUST_CHECK bool request_survive(struct request *request);
