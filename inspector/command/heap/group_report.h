/* Reports groups, for `retained --by` and as rows among the largest holders. */
#pragma once

#include "command/command.h"
#include "heap/groups/group.h"

/* A template for a group among holders: "2,000 tasks in checkout at shop/web.py:31". */
#define GROUP_TITLE                                                  \
    "{kind=type?{count} instance{count:s} of }{kind=module?module }" \
    "{kind=task?{count} {member}{count:s} in }{name}"

/* Adds a group's keys to the open row. Its share is of `whole` bytes. */
void group_report(struct request *request, const struct node_group *group, uint64_t whole);

/* Answers `retained --by KIND`. */
MUST_CHECK bool group_report_by(struct request *request, const char *kind);
