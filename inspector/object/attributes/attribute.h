/* Lists an object's attributes, with where each is stored and which of them are shadowed. */
#pragma once

#include "object/attributes/attribute_record.h"
#include "object/identifier.h"

struct attribute_list {
    VECTOR(struct attribute) attributes; /* the object's own, then its classes' in MRO order */
    const char *damage;                  /* why some may be missing, or NULL */
    struct arena arena;
};

/*
 * Lists the attributes with this name. If it is NULL, lists them all, and then the C fields that
 * only an extension's DWARF describes. `list` starts zeroed.
 */
MUST_CHECK bool attribute_list_make(struct python *python, struct object object, const char *name,
                                    struct attribute_list *list);

/* Lists all attributes as if `dict` were the object's own, as for a thread's threading.local. */
MUST_CHECK bool attribute_list_make_with(struct python *python, struct object object,
                                         address_t dict, struct attribute_list *list);
void attribute_list_free(struct attribute_list *list);

/* Returns the attribute that is not shadowed in a list for one name, or NULL. */
const struct attribute *attribute_list_winner(const struct attribute_list *list);

/* Returns the attribute's value; for a descriptor in a class's own MRO, the descriptor itself. */
static inline struct member_value attribute_stored(const struct attribute *attribute)
{
    if (attribute->field && attribute->backing == BACKED_BY_FIELD)
        return attribute->backing_value;
    return attribute->storage == OBHEAD_STORAGE_DESCRIPTOR && !attribute->from_type
               ? (struct member_value){.object = attribute->entry.address}
               : attribute->value;
}
