#include "object/libraries/arrow_strings.h"

#include "object/known/known_class.h"
#include "object/text/printer.h"
#include "object/text/quote.h"

/* arrow/chunked_array.h, array/array_base.h, array/data.h and buffer.h. */
enum {
    SHARED_POINTER = 16,
    CHUNKED_FIRST_CHUNK = 0,
    CHUNKED_END_OF_CHUNKS = 8,
    CHUNKED_LENGTH = 40,
    ARRAY_DATA = 8,
    DATA_LENGTH = 16,
    DATA_OFFSET = 32,
    DATA_BUFFERS = 40,
    BUFFER_BYTES = 16,
    BUFFER_SIZE = 24,

    MAX_CHUNKS = 1 << 16,
    SHORTEST_CUT = 24, /* bytes shown of a string that starts as the budget ends */
};

/* The buffers of an array of strings. */
enum buffer {
    VALIDITY,
    OFFSETS,
    CHARACTERS,
};

struct chunk {
    address_t array;
    address_t data;
    uint64_t length;
};

static bool read_chunk(struct python *python, const struct chunked_array *array, uint64_t index,
                       struct chunk *chunk)
{
    return read_word(python, array->chunks + index * SHARED_POINTER, &chunk->array) &&
           read_word(python, chunk->array + ARRAY_DATA, &chunk->data) &&
           read_word(python, chunk->data + DATA_LENGTH, &chunk->length);
}

/* The chunks' lengths must add up to the stored one, which proves the place of each. */
static bool read_chunks(struct python *python, address_t chunked, struct chunked_array *array)
{
    SCOPED_TEXT(class);
    address_t end = 0;
    if (!read_word(python, chunked + CHUNKED_FIRST_CHUNK, &array->chunks) ||
        !read_word(python, chunked + CHUNKED_END_OF_CHUNKS, &end) ||
        !read_word(python, chunked + CHUNKED_LENGTH, &array->length))
        return false;
    array->chunk_count = (end - array->chunks) / SHARED_POINTER;
    if (!known_expect(array->chunk_count <= MAX_CHUNKS))
        return false;
    uint64_t total = 0;
    for (uint64_t i = 0; i < array->chunk_count; i++) {
        struct chunk chunk;
        if (!read_chunk(python, array, i, &chunk) ||
            (!i && !known_read_cxx_class(python, chunk.array, &class)))
            return false;
        total += chunk.length;
    }
    array->offset_size = text_equals(&class, "N5arrow16LargeStringArrayE") ? sizeof(int64_t)
                         : text_equals(&class, "N5arrow11StringArrayE")    ? sizeof(int32_t)
                                                                           : 0;
    return known_expect(total == array->length);
}

/* pyarrow/lib.pxd: the object has a shared_ptr to the C++ object, and then a plain pointer to it.
 */
bool chunked_array_open(struct python *python, struct object object, struct chunked_array *array)
{
    const uint8_t *words = read_bytes(python, object.address, object.type->basicsize);
    if (!words ||
        !known_expect(known_derives_from(python, object.type, "pyarrow.lib.ChunkedArray")))
        return false;
    for (uint64_t at = python->layout->object.shape.size;
         at + SHARED_POINTER + WORD <= object.type->basicsize; at += WORD) {
        address_t chunked = load_word(words + at);
        if (chunked && chunked == load_word(words + at + SHARED_POINTER))
            return read_chunks(python, chunked, array);
    }
    return known_expect(false);
}

/* Finds a chunk's buffer, which is 0 if it has none. */
static bool find_buffer(struct python *python, const struct chunk *chunk, enum buffer which,
                        address_t *buffer)
{
    address_t buffers = 0;
    return read_word(python, chunk->data + DATA_BUFFERS, &buffers) &&
           read_word(python, buffers + (uint64_t)which * SHARED_POINTER, buffer);
}

/* Returns `size` bytes of a buffer, or NULL on failure. */
static const uint8_t *read_buffer(struct python *python, const struct chunk *chunk,
                                  enum buffer which, uint64_t start, uint64_t size)
{
    address_t buffer = 0;
    address_t bytes = 0;
    uint64_t limit = 0;
    return find_buffer(python, chunk, which, &buffer) &&
                   read_word(python, buffer + BUFFER_BYTES, &bytes) &&
                   read_word(python, buffer + BUFFER_SIZE, &limit) &&
                   known_expect(start <= limit && size <= limit - start)
               ? read_bytes(python, bytes + start, size)
               : NULL;
}

static bool print_string(struct printer *printer, const struct chunk *chunk, uint64_t start,
                         uint64_t size)
{
    if (!size)
        return print_text(printer, "''");
    uint64_t shown = min_u64(size, max_u64(printer_room(printer), SHORTEST_CUT));
    const uint8_t *bytes =
        read_buffer(printer->python, chunk, CHARACTERS, start, min_u64(size, shown + 1));
    if (!bytes)
        return false;
    while (shown && shown < size && (bytes[shown] & 0xc0) == 0x80)
        shown--; /* to the start of a character */
    quote_utf8(printer->python, (const char *)bytes, shown, printer->out);
    return shown == size || printer_cut(printer);
}

bool chunked_array_print_string(struct printer *printer, const struct chunked_array *array,
                                uint64_t index, const char *missing)
{
    struct python *python = printer->python;
    struct chunk chunk = {0};
    for (uint64_t i = 0; index >= chunk.length; i++) {
        index -= chunk.length;
        if (!known_expect(i < array->chunk_count) || !read_chunk(python, array, i, &chunk))
            return false;
    }
    uint64_t first = 0;
    address_t validity = 0;
    if (!read_word(python, chunk.data + DATA_OFFSET, &first) ||
        !find_buffer(python, &chunk, VALIDITY, &validity))
        return false;
    index += first;
    if (validity) {
        const uint8_t *bits = read_buffer(python, &chunk, VALIDITY, index / 8, 1);
        if (!bits || !(*bits >> index % 8 & 1))
            return bits && print_text(printer, missing);
    }
    uint32_t size = array->offset_size;
    const uint8_t *offsets = read_buffer(python, &chunk, OFFSETS, index * size, 2 * (uint64_t)size);
    if (!offsets)
        return false;
    uint64_t start = load_unsigned(offsets, size);
    uint64_t end = load_unsigned(offsets + size, size);
    return known_expect(start <= end) && print_string(printer, &chunk, start, end - start);
}
