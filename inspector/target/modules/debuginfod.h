/* Debug files from the servers that DEBUGINFOD_URLS names. */
#pragma once

#include "target/modules/binary_internal.h"

bool debuginfod_is_wanted(void);

/* The caller must check the build id. Fails with ERROR_CANCELLED if the user interrupts. */
struct binary *debuginfod_fetch(const char *build_id, const struct binary_place *place);
