/* Reports waits and deadlocks, for threads and tasks alike. */
#pragma once

#include "command/threads/values.h"
#include "runtime/stacks/snapshot.h"

/* Adds the key "wait" to the open row, and a sentence for the owner's group if `has_sentence`. */
void wait_report(struct value_cache *values, const struct stack_owner *owner, bool has_sentence);

/* Adds the key "deadlocks", with a paragraph for each. Call it before the owners are listed. */
void deadlocks_report(struct value_cache *values, const struct stack_snapshot *snapshot);

/* Adds the keys of a party to a wait to the open record. */
void who_add(struct report *report, struct who who);
