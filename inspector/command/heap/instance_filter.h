/* The instances that a TYPE and the options --subclasses and --where pick out. */
#pragma once

#include "command/command.h"
#include "heap/heap.h"
#include "object/class.h"

#define INSTANCE_FILTER_OPTIONS                                                                   \
    {.name = "where", .value = "ATTR=LITERAL", .help = "only those with this value; repeatable"}, \
    {                                                                                             \
        .name = "subclasses", .help = "add the instances of its subclasses"                       \
    }

MUST_CHECK bool instance_filter_find(struct request *request, const char *type, struct class *class,
                                     id_list *instances);

/* Also starts the report, with the type's name and their count. */
MUST_CHECK bool instance_filter_report(struct request *request, const char *type,
                                       id_list *instances);
