/* Every attribute that an object has, where each one lives, and which one a name finds. */
#pragma once

#include "obhead/objects.h"
#include "object/class.h"
#include "object/identifier.h"
#include "object/member.h"

/* For a C getter that does no more than hand out what is stored. */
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
    struct class owner;        /* whose dict has it; its address is 0 for an instance's own entry */
    address_t location;        /* of the word or the C field that holds the value */
    uint64_t index;            /* in the values array */
    struct member_value value; /* zero where it is unset, and for code */
    const char *damage;        /* why it could not be read, or NULL */

    struct object entry;  /* what the owner's dict holds; `type` is NULL if that is no object */
    struct member member; /* for a slot or a member */
    enum backing backing;
    address_t backing_location;
    address_t backing_value; /* 0 where the field is NULL, and the getter makes something up */

    bool from_type;  /* found through the object's class, as against in the object itself */
    bool intercepts; /* a data descriptor, which comes before the object's own entry */
    bool shadowed;
};

struct attribute_list {
    VECTOR(struct attribute) attributes; /* the object's own, then its classes' in MRO order */
    const char *damage;                  /* why some may be missing, or NULL */
    struct arena arena;
};

/* Those with this name, or all if it is NULL. `list` starts zeroed. */
MUST_CHECK bool attribute_list_make(struct python *python, struct object object, const char *name,
                                    struct attribute_list *list);

/* All of them, with this dict as the object's own: what one thread sees of a threading.local. */
MUST_CHECK bool attribute_list_make_with(struct python *python, struct object object,
                                         address_t dict, struct attribute_list *list);
void attribute_list_free(struct attribute_list *list);

/* In a list for one name: the one that is not shadowed, or NULL. */
const struct attribute *attribute_list_winner(const struct attribute_list *list);

/* Its value, or the entry in a class's own MRO that a get would run as a descriptor. */
static inline struct member_value attribute_stored(const struct attribute *attribute)
{
    return attribute->storage == OBHEAD_STORAGE_DESCRIPTOR && !attribute->from_type
               ? (struct member_value){.object = attribute->entry.address}
               : attribute->value;
}
