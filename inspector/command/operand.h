/* Resolves the argument OBJECT: an address, a path, or in a debugger a C expression. */
#pragma once

#include "command/command.h"
#include "object/attributes/path.h"

/* Finds where the text leads, which may be a C number or string in a member. */
MUST_CHECK bool operand_follow(struct request *request, const char *text, struct path_end *end);

/* Opens the live object that the text leads to. operand_open() takes a path already followed. */
MUST_CHECK bool operand_object(struct request *request, const char *text, struct object *object);
MUST_CHECK bool operand_open(struct request *request, const char *text, const struct path_end *end,
                             struct object *object);
