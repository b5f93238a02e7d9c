/* Reads the entries of a dict in Python's order, however the build stores them. */
#pragma once

#include "object/object.h"

struct dict_entry {
    address_t key;
    address_t value;
    address_t location; /* of the word that holds the value */
    uint64_t index;     /* in the table, or in the values array */
};

struct dict_cursor {
    struct python *python;
    uint64_t length;          /* the number of entries that dict_next() will give */
    address_t keys;           /* the PyDictKeysObject, from 3.6 */
    address_t values;         /* the array, if the keys are shared; else 0 */
    bool values_are_embedded; /* in an instance, which owns them */
    bool failed;              /* dict_next() was false because of an error */

    address_t entries;
    uint64_t entry_count;
    uint64_t table_size;
    uint32_t entry_size;
    uint32_t key_offset;
    uint32_t value_offset;
    address_t first_value;
    const uint8_t *order; /* indices of a values array, in order of insertion; or NULL */
    int order_step;
    bool keys_only;
    uint64_t position;
    uint64_t end;
};

MUST_CHECK bool dict_open(struct python *python, address_t dict, struct dict_cursor *cursor);
MUST_CHECK bool dict_open_object(struct python *python, struct object dict,
                                 struct dict_cursor *cursor);

/* Opens an instance's values array, which has no dict object, with its class's shared keys. */
MUST_CHECK bool dict_open_values(struct python *python, address_t keys, address_t values,
                                 struct dict_cursor *cursor);

/* Opens shared keys without values, so that each entry's value is 0. */
MUST_CHECK bool dict_open_keys(struct python *python, address_t keys, struct dict_cursor *cursor);

/* Reads the next entry. Returns false at the end, and on an error, which sets `cursor->failed`. */
bool dict_next(struct dict_cursor *cursor, struct dict_entry *entry);

/* Looks a string key up. `entry->value` is 0 if it is not there, or if `dict` is 0. */
MUST_CHECK bool dict_find(struct python *python, address_t dict, const char *key,
                          struct dict_entry *entry);
MUST_CHECK bool dict_find_rest(struct dict_cursor *cursor, const char *key,
                               struct dict_entry *entry);

/* Finds the table or values array that only the cursor's dict or instance owns; 0 if none. */
MUST_CHECK bool dict_owned_block(const struct dict_cursor *cursor, address_t owner,
                                 address_t *block, uint64_t *size);

/* Returns the size in bytes of the cursor's PyDictKeysObject. */
uint64_t dict_keys_size(const struct dict_cursor *cursor);

/* Returns the slots of the smallest table for the cursor's entries, and that table's size in bytes.
 * The size is 0 where such a dict owns no table. */
uint64_t dict_fitted_table(const struct dict_cursor *cursor, uint64_t *size);

/* Returns the size in bytes of a values array, from 3.13. */
uint64_t dict_values_size(const struct layout *layout, uint64_t capacity);
