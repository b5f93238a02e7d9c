/* Every attribute that an object has, where each one lives, and which one a name finds. */
#pragma once

#include "object/attributes/attribute_record.h"
#include "object/identifier.h"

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
