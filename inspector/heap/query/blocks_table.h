/* The table `blocks`, with a row for each block of native memory. */
#pragma once

#include "heap/query/table.h"

#define BLOCKS_COLUMNS "blocks(address, type, size, retained)"

/* Its client data is the struct query_state. */
extern const sqlite3_module blocks_module;
