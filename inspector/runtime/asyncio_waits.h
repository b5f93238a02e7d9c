/* Describes the functions of asyncio in which a task waits. */
#pragma once

#include "runtime/wait_rule.h"

extern const struct wait_rule asyncio_wait_rules[];
