/* The record of an attribute: its name, where it is stored, and its value. */
#pragma once

#include "obhead/objects.h"
#include "object/class.h"

/* Where the value is stored, for a C getter that only returns a stored value. */
enum backing {
    BACKED_BY_CODE,
    BACKED_BY_FIELD,
    BACKED_BY_DICT_ENTRY,
};

struct attribute {
    const char *name; /* for a key that is no string, its repr() */
    size_t name_length;
    address_t key; /* 0 where no dict has the name */
    bool key_is_string;

    enum obhead_storage storage;
    struct class owner;        /* the class whose dict has it; address 0 for an instance's entry */
    address_t location;        /* of the word or the C field that holds the value */
    uint64_t index;            /* in the values array */
    struct member_value value; /* zero where it is unset, and for code */
    const char *damage;        /* why it could not be read, or NULL */

    struct object entry;  /* what the owner's dict holds; `type` is NULL if that is no object */
    struct member member; /* for a slot or a member */
    enum backing backing;
    address_t backing_location;
    struct member_value
        backing_value; /* zero where the field is NULL and the getter creates a value */

    const struct c_field *field; /* where only DWARF describes the member or the backing field */

    bool from_type;  /* found through the object's class, and not in the object itself */
    bool intercepts; /* a data descriptor, which comes before the object's own entry */
    bool shadowed;
};
