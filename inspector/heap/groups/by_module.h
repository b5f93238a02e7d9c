/* Groups objects by the top-level package whose code defines them, or their class. */
#pragma once

#include "heap/groups/membership.h"

MUST_CHECK bool group_by_module(struct membership *membership);
