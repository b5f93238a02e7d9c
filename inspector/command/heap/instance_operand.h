/* Resolves TYPE and the options --subclasses and --where into a list of instances. */
#pragma once

#include "command/command.h"
#include "heap/heap.h"
#include "object/class.h"

#define INSTANCE_FILTER_OPTIONS                                                                   \
    {.name = "where", .value = "ATTR=LITERAL", .help = "only those with this value; repeatable"}, \
    {                                                                                             \
        .name = "subclasses", .help = "add the instances of its subclasses"                       \
    }

MUST_CHECK bool instance_operand_find(struct request *request, const char *type,
                                      struct class *class, id_list *instances);

/* Finds the instances, and starts the report with the type's name and their count. */
MUST_CHECK bool instance_operand_report(struct request *request, const char *type,
                                        id_list *instances);
