/* The table `objects`, with a row for each object of the index. */
#pragma once

#include "heap/query/table.h"

#define OBJECTS_COLUMNS "objects(address, type, size, retained, refcount)"

extern const struct table_definition objects_table;
