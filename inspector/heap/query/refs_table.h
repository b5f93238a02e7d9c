/* The table `refs`, with a row for each reference that keeps something alive. */
#pragma once

#include "heap/query/table.h"

#define REFS_COLUMNS "refs(source, target, via, inferred)"

extern const struct table_definition refs_table;
