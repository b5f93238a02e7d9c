/* The two parts of the `type` command's report on one class. Neither reads the target's memory. */
#pragma once

#include "command/ref.h"
#include "object/types/type_profile.h"

void type_report_facts(struct request *request, const struct type_profile *profile);
void type_report_tables(struct request *request, const struct slot_table *slot_table,
                        const struct type_profile *profile);
