/* The references that thread states and interpreters hold outside frames, each as VIA_FIELD. */
#pragma once

#include "object/children.h"

/* Its exceptions, dict, context, hooks and running loop. */
bool thread_state_visit_references(struct python *python, address_t state,
                                   struct child_visitor *visitor);

/* Its modules, sys, builtins, codecs, warning filters and hooks; not its caches. */
bool interpreter_visit_references(struct python *python, address_t interpreter,
                                  struct child_visitor *visitor);
