/*
 * A ref is how every command names an object in its report: {"address", "type", "repr"}. What
 * cannot be read is marked in the repr, and makes the report incomplete. Any other failure stops
 * the report.
 */
#pragma once

#include "command/command.h"
#include "object/member.h"
#include "object/text/kept_ref.h"

/* A template for the ref under the key "object": "shop.Order at 0x…". */
#define REF_TITLE "{object.type@type} at {object.address}"

/* Reports a ref, or null for address 0. */
void ref_report(struct request *request, const char *key, address_t address,
                struct repr_budget budget);

/* Reports a ref whose repr no sentence shows, so that the repr is made only if it is wanted. */
void ref_mention(struct request *request, const char *key, address_t address);

/* Reports what a member holds. A C number or string has a null address. */
void ref_report_value(struct request *request, const char *key, const struct member_value *value,
                      struct repr_budget budget);

/* Reports a ref whose repr has been made already. */
void ref_report_made(struct request *request, const char *key, address_t address,
                     const struct repr *repr);

/* These add a ref's keys to the open record or row. ref_add_identity() leaves "repr" out, and
 * returns the type's name, or NULL. */
void ref_add(struct request *request, address_t address, struct repr_budget budget);
void ref_add_kept(struct report *report, const struct kept_ref *ref);
const char *ref_add_identity(struct request *request, address_t address);

/* A `write` for a struct data_source: streams the whole repr. The context is the request. */
bool ref_write_whole(void *context, address_t address);

/* The budget for a value in a table. In a summary it leaves room for the other columns. */
struct repr_budget ref_cell_budget(const struct request *request);
