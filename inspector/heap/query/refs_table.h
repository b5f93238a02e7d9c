/* The table `refs`, with a row for each reference that keeps something alive. */
#pragma once

#include "heap/query/table.h"

#define REFS_COLUMNS "refs(source, target, via, inferred)"

/* Its client data is the struct query_state. */
extern const sqlite3_module refs_module;
