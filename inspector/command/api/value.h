/* Makes the strings and values that the API returns: escaped, and kept until the next call. */
#pragma once

#include "command/command.h"
#include "obhead/objects.h"
#include "object/member.h"

MUST_CHECK bool value_give(struct request *request, const char *bytes, size_t length,
                           const char **string);

/* Fails if `given` is NULL, which is the result of a function that ran out of memory. */
MUST_CHECK bool value_give_string(struct request *request, const char *given, const char **string);
MUST_CHECK bool value_give_member(struct request *request, const struct member_value *member,
                                  struct obhead_value *value);

/* Does the work of obhead_describe() within a call that has begun. */
MUST_CHECK bool value_describe(struct request *request, address_t address,
                               const struct obhead_limits *limits, struct obhead_value *value);
bool value_has_items(struct object object);
