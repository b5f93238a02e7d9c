/* What has been worked out about a subject's heap. In a debugger it lasts until the target runs. */
#pragma once

#include "command/command.h"
#include "heap/audit/audit.h"
#include "heap/holders/holders.h"
#include "heap/memory_usage.h"

/* Lets a live target run on, once it has been copied. NULL on failure. */
struct heap *cached_heap(struct request *request, struct subject *subject);
struct graph *cached_graph(struct request *request, struct subject *subject);
const struct retention *cached_retention(struct request *request, struct subject *subject);
const struct memory_usage *cached_account(struct request *request);
const struct audit *cached_audit(struct request *request);

/* The largest holders. */
const struct ranking *cached_ranking(struct request *request);

/* Fails for what only looks like an object: the index has every live one. */
MUST_CHECK bool heap_find_id(const struct heap *heap, struct object object, object_id *id);

/* Ends a command: marks its answer as incomplete if the heap could not be read in full. */
bool heap_report_damage(struct request *request, const struct heap *heap);
