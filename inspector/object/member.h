/* Reads tp_members, the C fields and __slots__ that a type shows as attributes. */
#pragma once

#include "base/vector.h"
#include "object/read.h"

/* An entry of tp_members: a C field, or one of __slots__. */
struct member {
    const char *name;
    enum member_code code;
    uint64_t offset;
    bool read_only;
    address_t definition; /* its PyMemberDef */
};

typedef VECTOR(struct member) member_list;

/* Appends the entries of a table, which may be 0. After a failure, those read so far remain. */
MUST_CHECK bool member_read_table(struct python *python, address_t table, member_list *members);

/* Reads one PyMemberDef. Its name is NULL at the end of a table. */
MUST_CHECK bool member_read(struct python *python, address_t definition, struct member *member);

/* Returns the member as a C field, whose size is 0 if it takes no room or its code is unknown. */
struct c_member member_as_c(const struct member *member);

/* The result of reading an attribute. It is all zero where the attribute is unset. */
struct member_value {
    address_t object;

    /* These two describe a C number or string, which is not an object until Python reads it. */
    const char *type_name;
    const char *repr;
};

MUST_CHECK bool member_get(struct python *python, address_t instance, const struct member *member,
                           struct member_value *value);
