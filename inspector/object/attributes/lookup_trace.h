/* The steps that the trace of a get and the trace of a set share. */
#pragma once

#include "object/attributes/lookup.h"

/* The lookup rules that a type's tp_getattro or tp_setattro follows. */
enum rules {
    RULES_OBJECT,
    RULES_TYPE,
    RULES_MODULE,
    RULES_CLASSIC,
    RULES_OWN, /* code that we cannot follow */
};

struct trace {
    struct python *python;
    struct object object;
    const char *name;
    struct lookup *lookup;
    const char *class_name;
    enum rules rules;
    bool dispatches; /* the slot looks for special methods */

    struct attribute_list candidates;
    const struct attribute *in_class;  /* the first candidate in its class's MRO, or NULL */
    const struct attribute *in_object; /* the first candidate in the object itself, or NULL */
};

/* Lists the candidates, and finds the rules that tp_getattro or tp_setattro leads to. With
 * RULES_OWN the trace has ended. Set the first four fields and zero the rest. */
MUST_CHECK bool trace_start(struct trace *trace, bool is_set);
void trace_free(struct trace *trace);

MUST_CHECK bool trace_step(struct trace *trace, const char *stage, const char *format, ...)
    PRINTF_LIKE(3, 4);
MUST_CHECK bool trace_end(struct trace *trace, enum outcome outcome, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Ends the trace with this method as the code that would run. */
MUST_CHECK bool trace_end_in_special(struct trace *trace, const struct special *special,
                                     const char *name);

/* Records the step that searches the MRO of the object's class. */
MUST_CHECK bool trace_class_search(struct trace *trace);

/* Finds the code that a get or a set through the attribute's descriptor would run. */
MUST_CHECK bool trace_descriptor_code(struct trace *trace, const struct attribute *attribute,
                                      bool is_set, bool *has_code);
