/* Reports the members of a tree: a table of all, those without an answer, and the groups. */
#pragma once

#include "command/children/member.h"

void overview_report(struct report *report, const tree_member_list *members);

/* Writes the answers that a summary has kept, each under the names of its processes. */
void overview_report_groups(struct report *report, const tree_member_list *members);
