/* Describes the functions in which AnyIO waits under asyncio. Under trio it uses trio's own. */
#pragma once

#include "runtime/wait_rule.h"

extern const struct wait_rule anyio_wait_rules[];
