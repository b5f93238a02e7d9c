/* The resident size of a running process, read cheaply and without a pause. */
#pragma once

#include "target/target.h"

/* Call this between moments. Fails with ERROR_NOT_FOUND if the process has exited or called exec.
 */
MUST_CHECK bool target_resident_size(struct target *target, uint64_t *bytes);
