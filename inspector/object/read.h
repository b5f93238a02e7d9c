/* Reads words, fields and structs from the target. Each read fails with ERROR_MISSING. */
#pragma once

#include "base/text.h"
#include "object/limits.h"
#include "object/python.h"

#include <string.h>

const uint8_t *read_other_window(struct python *python, address_t address, uint64_t size);

/* Returns the bytes, which stay valid as long as `python` does, or NULL on failure. */
static inline const uint8_t *read_bytes(struct python *python, address_t address, uint64_t size)
{
    return __builtin_expect(window_covers(&python->window, address, size), true)
               ? python->window.bytes + (address - python->window.start)
               : read_other_window(python, address, size);
}

/* Decodes a little-endian integer of 1, 2, 4 or 8 bytes; 0 for any other size. */
static inline uint64_t load_unsigned(const uint8_t *bytes, uint32_t size)
{
    uint64_t value = 0;
    if (size == 8)
        memcpy(&value, bytes, 8);
    else if (size == 4)
        memcpy(&value, bytes, 4);
    else if (size == 2)
        memcpy(&value, bytes, 2);
    else if (size == 1)
        value = bytes[0];
    return value;
}

static inline uint64_t load_word(const uint8_t *bytes)
{
    return load_unsigned(bytes, WORD);
}

/* Decodes a field from its own bytes. A signed field is sign-extended, and an absent one is 0. */
static inline uint64_t load_field(const uint8_t *bytes, struct field field)
{
    uint64_t value = load_unsigned(bytes, field.size);
    if (!field.bit_width && (field.size == WORD || !field.is_signed))
        return value;
    unsigned spare = (64 - (field.bit_width ? field.bit_width : 8 * field.size)) % 64;
    value = value >> field.bit_shift << spare;
    return field.is_signed ? (uint64_t)((int64_t)value >> spare) : value >> spare;
}

/* Decodes a float or a double. */
double load_real(const uint8_t *bytes, uint32_t size);

MUST_CHECK static inline bool read_word(struct python *python, address_t address, uint64_t *word)
{
    const uint8_t *bytes = read_bytes(python, address, WORD);
    if (bytes)
        *word = load_word(bytes);
    return bytes != NULL;
}

/* Whether the last failure was at memory that is mapped, but that the core did not save. */
bool read_was_unsaved(const struct python *python);

/* Whether damage caused the last failure. If so, keeps its message unless `*damage` is set. */
MUST_CHECK bool survive_damage(struct python *python, const char **damage);

/* Sets ERROR_UNSUPPORTED, with the remedy, and returns false. */
bool fail_unproved(const struct python *python);

/* Fails if a field's offset was not proved. Call it before using such an offset directly. */
MUST_CHECK static inline bool check_proved(const struct python *python, struct field field)
{
    return !field.is_unproved || fail_unproved(python);
}

/* Reads one field of the struct at `base`. */
MUST_CHECK static inline bool read_field(struct python *python, address_t base, struct field field,
                                         uint64_t *value)
{
    const uint8_t *bytes =
        check_proved(python, field) ? read_bytes(python, base + field.offset, field.size) : NULL;
    if (bytes)
        *value = load_field(bytes, field);
    return bytes != NULL;
}

/* The bytes of a whole struct, so that its fields can be read without a check for each. */
struct view {
    address_t address;
    const uint8_t *bytes;
};

MUST_CHECK static inline bool read_view(struct python *python, address_t address,
                                        struct shape shape, struct view *view)
{
    bool is_proved = !shape.is_unproved || fail_unproved(python);
    *view = (struct view){address, is_proved ? read_bytes(python, address, shape.size) : NULL};
    return view->bytes != NULL;
}

static inline uint64_t view_get(struct view view, struct field field)
{
    return load_field(view.bytes + field.offset, field);
}

static inline int64_t view_signed(struct view view, struct field field)
{
    return (int64_t)view_get(view, field);
}

static inline double view_real(struct view view, struct field field)
{
    return load_real(view.bytes + field.offset, field.size);
}

/* Appends the bytes before the NUL. More than MAX_C_STRING of them is ERROR_CORRUPT. */
MUST_CHECK bool read_c_string(struct python *python, address_t address, struct text *out);

/* Returns a copy of a C string that lives as long as `python` does, or NULL on failure. */
const char *read_kept_c_string(struct python *python, address_t address);

/* Fails with ERROR_CORRUPT if the object at `owner` claims an impossible length or count. */
MUST_CHECK static inline bool check_count(address_t owner, uint64_t count)
{
    return count <= MAX_ITEMS ||
           fail_at(ERROR_CORRUPT, owner, "the object at " ADDRESS " claims a size of %" PRId64,
                   owner, (int64_t)count);
}

/* Reads a field of an object that holds a length, and checks it with check_count(). */
MUST_CHECK static inline bool read_count(struct python *python, address_t object,
                                         struct field field, uint64_t *count)
{
    return read_field(python, object, field, count) && check_count(object, *count);
}
