/* Resolves an OBJECT that may also be an address in native memory. */
#pragma once

#include "command/command.h"
#include "heap/graph/graph.h"

/* Finds the object's node in the request's graph, or that of the block around the address. */
MUST_CHECK bool node_operand_find(struct request *request, const char *text, object_id *id);
