/* The table `blocks`, with a row for each block of native memory. */
#pragma once

#include "heap/query/table.h"

#define BLOCKS_COLUMNS "blocks(address, type, size, retained)"

extern const struct table_definition blocks_table;
