/* Visits the references that thread states and interpreters hold outside frames, as VIA_FIELD. */
#pragma once

#include "object/children.h"

/* Visits a thread state's exceptions, dict, context, hooks and running loop. */
bool thread_state_visit_references(struct python *python, address_t state,
                                   struct child_visitor *visitor);

/* Visits an interpreter's modules, sys, builtins, codecs, warning filters and hooks, not caches. */
bool interpreter_visit_references(struct python *python, address_t interpreter,
                                  struct child_visitor *visitor);
