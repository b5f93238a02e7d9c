/* TYPE, as the user writes it: an OBJECT that is a class, or a type's name. */
#pragma once

#include "command/command.h"
#include "object/class.h"

/* A name that several types have is refused, with the candidates. */
MUST_CHECK bool operand_class(struct request *request, const char *text, struct class *class);

/* The same, but an OBJECT that is no class stands for its own class. */
MUST_CHECK bool operand_class_or_instance(struct request *request, const char *text,
                                          struct class *class);
