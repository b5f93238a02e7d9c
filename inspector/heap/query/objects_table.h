/* The table `objects`, with a row for each object of the index. */
#pragma once

#include "heap/query/table.h"

#define OBJECTS_COLUMNS "objects(address, type, size, retained, refcount)"

/* Its client data is the struct query_state. */
extern const sqlite3_module objects_module;
