/* OBJECT, as the user writes it: an address, a path, or in a debugger a C expression. */
#pragma once

#include "command/command.h"
#include "object/attributes/path.h"

/* Where the text leads, which may be a C number or string in a member. */
MUST_CHECK bool operand_follow(struct request *request, const char *text, struct path_end *end);

/* The live object that it leads to. */
MUST_CHECK bool operand_object(struct request *request, const char *text, struct object *object);
MUST_CHECK bool operand_open(struct request *request, const char *text, const struct path_end *end,
                             struct object *object);
