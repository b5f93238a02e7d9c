/* What has been worked out about a subject's heap. In a debugger it lasts until the target runs. */
#pragma once

#include "command/command.h"
#include "heap/holders/retention.h"

/* Lets a live target run on, once it has been copied. NULL on failure. */
struct heap *study_heap(struct request *request, struct subject *subject);
struct graph *study_graph(struct request *request, struct subject *subject);
const struct retention *study_retention(struct request *request, struct subject *subject);

/* Fails for what only looks like an object: the index has every live one. */
MUST_CHECK bool study_id(const struct heap *heap, struct object object, object_id *id);

/* Ends a command: marks its answer as incomplete if the heap could not be read in full. */
bool study_conclude(struct request *request, const struct heap *heap);
