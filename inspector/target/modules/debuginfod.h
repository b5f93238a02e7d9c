/* Debug files from the servers that DEBUGINFOD_URLS names. */
#pragma once

#include "target/modules/binary_internal.h"

bool debuginfod_is_wanted(void);

/* Not yet checked against the build id. Fails with ERROR_CANCELLED if the user stops it. */
struct binary *debuginfod_fetch(const char *build_id, const struct binary_place *place);
