/* Groups threads and tasks by the line of the program at which they are. */
#pragma once

#include "heap/groups/membership.h"

MUST_CHECK bool group_by_task(struct membership *membership);
