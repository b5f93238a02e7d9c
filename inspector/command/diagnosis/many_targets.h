/* `report` on several targets: groups them by the signature of their first problem. */
#pragma once

#include "command/command.h"

MUST_CHECK bool many_targets_report(struct request *request);
