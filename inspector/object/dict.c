#include "object/dict.h"

#include "object/string.h"

static bool fail_damaged(address_t keys)
{
    return fail_at(ERROR_CORRUPT, keys, "the dict table at " ADDRESS " is damaged", keys);
}

static void use_entry_layout(struct dict_cursor *cursor, bool is_general)
{
    const struct layout *layout = cursor->python->layout;
    cursor->entry_size =
        (is_general ? layout->dict_entry.shape : layout->dict_string_entry.shape).size;
    cursor->key_offset =
        (is_general ? layout->dict_entry.key : layout->dict_string_entry.key).offset;
    cursor->value_offset =
        (is_general ? layout->dict_entry.value : layout->dict_string_entry.value).offset;
}

/* Objects/dictobject.c: an index is as narrow as the table's size allows. */
static uint64_t index_width(uint64_t table_size)
{
    if (table_size <= UINT8_MAX)
        return 1;
    if (table_size <= UINT16_MAX)
        return 2;
    return table_size <= UINT32_MAX ? 4 : 8;
}

/* The entries follow the hash table's indices. */
static bool open_entries(struct python *python, address_t keys, struct dict_cursor *cursor)
{
    const struct layout *layout = python->layout;
    struct view view;
    if (!read_view(python, keys, layout->dict_keys.shape, &view))
        return false;

    uint64_t table_size = view_get(view, layout->dict_keys.size);
    uint64_t index_bytes = table_size * index_width(table_size);
    if (layout->dict_keys.log2_size.present) {
        table_size = UINT64_C(1) << min_u64(view_get(view, layout->dict_keys.log2_size), 63);
        index_bytes =
            UINT64_C(1) << min_u64(view_get(view, layout->dict_keys.log2_index_bytes), 63);
    }
    uint64_t count = view_get(view, layout->dict_keys.entry_count);
    if (table_size > MAX_ITEMS || index_bytes > WORD * table_size || count > table_size)
        return fail_damaged(keys);

    /* Every field is named, because clearing the struct first makes `heap` 5% slower. */
    *cursor = (struct dict_cursor){
        .python = python,
        .keys = keys,
        .entries = keys + layout->dict_keys.indices.offset + index_bytes,
        .entry_count = count,
        .table_size = table_size,
        .end = count,
        .length = count,
        .values = 0,
        .values_are_embedded = false,
        .failed = false,
        .entry_size = 0,
        .key_offset = 0,
        .value_offset = 0,
        .first_value = 0,
        .order = NULL,
        .order_step = 0,
        .keys_only = false,
        .position = 0,
    };
    use_entry_layout(cursor, view_get(view, layout->dict_keys.kind) == DICT_KEYS_GENERAL);
    return true;
}

static bool order_from_prefix(struct dict_cursor *cursor)
{
    const uint8_t *count = read_bytes(cursor->python, cursor->values + VALUES_COUNT_AT, 1);
    if (!count)
        return false;
    const uint8_t *order =
        read_bytes(cursor->python, cursor->values + VALUES_COUNT_AT - *count, *count + 1);
    if (!order)
        return false;
    cursor->length = cursor->end = *count;
    cursor->order = *count ? order + *count - 1 : order;
    cursor->order_step = -1;
    return true;
}

static bool order_from_suffix(struct dict_cursor *cursor)
{
    const struct layout *layout = cursor->python->layout;
    struct view view;
    if (!read_view(cursor->python, cursor->values, layout->dict_values.shape, &view))
        return false;
    uint64_t capacity = view_get(view, layout->dict_values.capacity);
    cursor->length = cursor->end = view_get(view, layout->dict_values.size);
    cursor->values_are_embedded = view_get(view, layout->dict_values.is_embedded);
    if (cursor->end > capacity)
        return fail_damaged(cursor->values);
    cursor->order = read_bytes(cursor->python, cursor->first_value + capacity * WORD, cursor->end);
    cursor->order_step = 1;
    return cursor->order != NULL;
}

bool dict_open_values(struct python *python, address_t keys, address_t values,
                      struct dict_cursor *cursor)
{
    if (!open_entries(python, keys, cursor))
        return false;
    cursor->values = values;
    cursor->first_value = values + python->layout->dict_values.items.offset;
    if (python->features.values == VALUES_NONE)
        return true;
    return python->features.values == VALUES_INLINE ? order_from_suffix(cursor)
                                                    : order_from_prefix(cursor);
}

bool dict_open_keys(struct python *python, address_t keys, struct dict_cursor *cursor)
{
    if (!open_entries(python, keys, cursor))
        return false;
    cursor->keys_only = true;
    return true;
}

/* Python 2 keeps the entries in the hash table itself. */
static bool open_table(struct python *python, struct view dict, struct dict_cursor *cursor)
{
    const struct layout *layout = python->layout;
    uint64_t size = view_get(dict, layout->dict.mask) + 1;
    *cursor = (struct dict_cursor){
        .python = python,
        .entries = view_get(dict, layout->dict.table),
        .entry_count = size,
        .table_size = size,
        .end = size,
    };
    use_entry_layout(cursor, true);
    return (size <= MAX_ITEMS && !(size & (size - 1))) || fail_damaged(cursor->entries);
}

bool dict_open_object(struct python *python, struct object dict, struct dict_cursor *cursor)
{
    const struct layout *layout = python->layout;
    struct view view;
    if (!read_view(python, dict.address, layout->dict.shape, &view))
        return false;

    address_t keys = view_get(view, layout->dict.keys);
    address_t values = view_get(view, layout->dict.values);
    if (layout->dict.table.present ? !open_table(python, view, cursor)
        : values                   ? !dict_open_values(python, keys, values, cursor)
                                   : !open_entries(python, keys, cursor))
        return false;
    cursor->length = view_get(view, layout->dict.used);
    return check_count(dict.address, cursor->length);
}

bool dict_open(struct python *python, address_t dict, struct dict_cursor *cursor)
{
    struct object object;
    if (!object_open(python, dict, &object))
        return false;
    if (!is_dict(object))
        return fail_at(ERROR_CORRUPT, dict, "the object at " ADDRESS " is a %s, not a dict", dict,
                       type_name(python, object.type));
    return dict_open_object(python, object, cursor);
}

static bool read_entry(const struct dict_cursor *cursor, uint64_t index, struct dict_entry *entry)
{
    address_t address = cursor->entries + index * cursor->entry_size;
    if (index >= cursor->entry_count)
        return fail_damaged(cursor->values);
    const uint8_t *bytes = read_bytes(cursor->python, address, cursor->entry_size);
    if (!bytes)
        return false;
    *entry = (struct dict_entry){
        .key = load_word(bytes + cursor->key_offset),
        .value = load_word(bytes + cursor->value_offset),
        .location = address + cursor->value_offset,
        .index = index,
    };
    if (!cursor->values)
        return true;
    entry->location = cursor->first_value + index * WORD;
    return read_word(cursor->python, entry->location, &entry->value);
}

bool dict_next(struct dict_cursor *cursor, struct dict_entry *entry)
{
    while (cursor->position < cursor->end) {
        uint64_t position = cursor->position++;
        uint64_t index =
            cursor->order ? cursor->order[(int64_t)position * cursor->order_step] : position;
        if (!read_entry(cursor, index, entry)) {
            cursor->failed = true;
            return false;
        }
        if (entry->key && (entry->value || cursor->keys_only))
            return true;
    }
    return false;
}

bool dict_find_rest(struct dict_cursor *cursor, const char *key, struct dict_entry *entry)
{
    /* An unreadable key may be the wanted one, but the search goes on among the others. */
    bool saw_all = true;
    size_t length = strlen(key);
    while (dict_next(cursor, entry)) {
        bool equal = false;
        if (!string_equals(cursor->python, entry->key, key, length, &equal))
            saw_all = false;
        if (equal)
            return true;
    }
    *entry = (struct dict_entry){0};
    cursor->failed |= !saw_all;
    return !cursor->failed;
}

bool dict_find(struct python *python, address_t dict, const char *key, struct dict_entry *entry)
{
    struct dict_cursor cursor;
    *entry = (struct dict_entry){0};
    return !dict || (dict_open(python, dict, &cursor) && dict_find_rest(&cursor, key, entry));
}

/* Objects/dictobject.c: a table has entries for two thirds of its size. */
static uint64_t usable_entries(const struct dict_cursor *cursor)
{
    return 2 * cursor->table_size / 3;
}

static bool values_block(const struct dict_cursor *cursor, address_t *block, uint64_t *size)
{
    struct python *python = cursor->python;
    const struct layout *layout = python->layout;
    uint64_t count = 0;
    *block = cursor->values;
    if (python->features.values == VALUES_NONE) {
        *size = usable_entries(cursor) * WORD;
        return true;
    }
    if (python->features.values == VALUES_INLINE) {
        if (!read_field(python, cursor->values, layout->dict_values.capacity, &count))
            return false;
        *size = dict_values_size(layout, count);
        return true;
    }
    /* The array does not record its capacity, which is at least what the shared keys allow. */
    const uint8_t *prefix = read_bytes(python, cursor->values + VALUES_PREFIX_SIZE_AT, 1);
    if (!prefix || !read_field(python, cursor->keys, layout->dict_keys.usable, &count))
        return false;
    *block -= *prefix;
    *size = *prefix + min_u64(cursor->entry_count + count, UINT8_MAX) * WORD;
    return true;
}

bool dict_owned_block(const struct dict_cursor *cursor, address_t owner, address_t *block,
                      uint64_t *size)
{
    const struct layout *layout = cursor->python->layout;
    uint64_t sharers = 0;
    *block = 0;
    if (cursor->values)
        return cursor->values_are_embedded || values_block(cursor, block, size);
    if (!cursor->keys) {
        if (cursor->entries != owner + layout->dict.small_table.offset)
            *block = cursor->entries;
        *size = cursor->table_size * cursor->entry_size;
        return true;
    }
    /* All empty dicts share one table. */
    if (!read_field(cursor->python, cursor->keys, layout->dict_keys.refcount, &sharers))
        return false;
    if (sharers == 1 && cursor->table_size > 1)
        *block = cursor->keys;
    *size = dict_keys_size(cursor);
    return true;
}

uint64_t dict_keys_size(const struct dict_cursor *cursor)
{
    return cursor->entries - cursor->keys + usable_entries(cursor) * cursor->entry_size;
}

/* Objects/dictobject.c: Python 2 copies a dict into a table of more than twice its length. */
uint64_t dict_fitted_table(const struct dict_cursor *cursor, uint64_t *size)
{
    struct dict_cursor fitted = {.table_size = SMALLEST_HASH_TABLE};
    uint64_t length = cursor->length;
    bool has_indices = cursor->keys != 0;
    bool outgrows_smallest = length > usable_entries(&fitted);
    while (outgrows_smallest &&
           (has_indices ? usable_entries(&fitted) < length : fitted.table_size <= 2 * length))
        fitted.table_size *= 2;
    uint64_t slots = fitted.table_size;
    if (!has_indices)
        *size = outgrows_smallest ? slots * cursor->entry_size : 0;
    else
        *size = length
                    ? cursor->python->layout->dict_keys.indices.offset +
                          slots * index_width(slots) + usable_entries(&fitted) * cursor->entry_size
                    : 0;
    return slots;
}

/* The array has a word for each value, then a byte for each in the order of insertion. */
uint64_t dict_values_size(const struct layout *layout, uint64_t capacity)
{
    return layout->dict_values.items.offset + capacity * WORD + align_up(capacity, WORD);
}
