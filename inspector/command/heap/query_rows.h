/* Reports the result of one SQL statement. */
#pragma once

#include "command/command.h"
#include "heap/query/database.h"

/* Runs the statement, and adds "columns", "rows" and "notes" to the open record. */
MUST_CHECK bool query_rows_report(struct request *request, struct database *database,
                                  struct statement *statement);
