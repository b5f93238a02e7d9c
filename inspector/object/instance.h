/* Finds an object's __dict__ or inline values, and reads the attributes there. */
#pragma once

#include "obhead/objects.h"
#include "object/dict.h"

struct dict_place {
    enum obhead_dict_kind kind;
    int64_t offset;     /* of the word that points to the dict, from the object's address */
    address_t location; /* of that word; for a static builtin type, of the interpreter's instead */
    address_t dict;     /* 0 while there is no dict object */
    address_t values;   /* the instance's own values array while it is in use, else 0 */
};

MUST_CHECK bool instance_dict_place(struct python *python, struct object object,
                                    struct dict_place *place);

/* Opens the entries that vars() would give. There are none where there is no __dict__. */
MUST_CHECK bool instance_open_entries(struct python *python, struct object object,
                                      const struct dict_place *place, struct dict_cursor *cursor);

/* Finds vars(object)[name]. The value is 0 if there is no such entry. */
MUST_CHECK bool instance_find(struct python *python, struct object object, const char *name,
                              address_t *value);

/* Finds the keys that a heap type shares with its instances' dicts, or 0. */
MUST_CHECK bool instance_shared_keys(struct python *python, const struct type *type,
                                     address_t *keys);

/* Opens the keys that a heap type shares with its instances' dicts. There may be none. */
MUST_CHECK bool instance_open_shared_keys(struct python *python, const struct type *type,
                                          struct dict_cursor *cursor);
