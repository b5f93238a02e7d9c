/* Creates and publishes the file that the option -o names. */
#pragma once

#include "command/command.h"
#include "report/export_file.h"

/* Refuses to replace the target, another core or a binary. `file` starts zeroed. */
MUST_CHECK bool destination_create(struct request *request, struct export_file *file);
MUST_CHECK bool destination_create_at(struct request *request, const char *path,
                                      struct export_file *file);

/* Gives the file its name, and reports "file" and "file_bytes". */
MUST_CHECK bool destination_publish(struct request *request, struct export_file *file);
