/* Selects the instances of a class whose attributes have given values. */
#pragma once

#include "heap/heap.h"
#include "object/class.h"

/* Set `includes_subclasses`, and zero the rest. */
struct instance_filter {
    bool includes_subclasses;
    VECTOR(struct instance_condition) conditions;
    struct arena arena;
    id_list *instances;
    bool found_attribute;
};

/* Parses one condition, "ATTR=LITERAL". */
MUST_CHECK bool instance_filter_add(struct instance_filter *filter, const char *text);

/* Lists the instances that meet all conditions, in the order of their addresses. */
MUST_CHECK bool instance_filter_run(struct instance_filter *filter, struct heap *heap,
                                    const struct class *class, id_list *instances);
void instance_filter_free(struct instance_filter *filter);
