/* Resolves the argument TYPE: an OBJECT that is a class, or the name of a type. */
#pragma once

#include "command/command.h"
#include "object/class.h"

/* A name that several types have is refused, with the candidates. */
MUST_CHECK bool operand_class(struct request *request, const char *text, struct class *class);

/* Also accepts an OBJECT that is not a class, and opens the class of that object. */
MUST_CHECK bool operand_class_or_instance(struct request *request, const char *text,
                                          struct class *class);
