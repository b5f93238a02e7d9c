/* The fields are those of arrow::Buffer in cpp/src/arrow/buffer.h, which its subclasses extend. */
#include "object/libraries/data_buffer.h"
#include "object/read.h"

#include <fnmatch.h>

enum {
    IS_CPU_OFFSET = WORD + 1,
    DATA_OFFSET = 2 * WORD,
    SIZE_OFFSET = 3 * WORD,
    CAPACITY_OFFSET = 4 * WORD,
};

bool arrow_buffer_data(const char *class, const uint8_t *bytes, uint64_t size,
                       struct data_buffer *buffer)
{
    if (size < CAPACITY_OFFSET + WORD || bytes[IS_CPU_OFFSET] != 1 ||
        fnmatch("arrow::*Buffer", class, 0) != 0)
        return false;
    *buffer =
        (struct data_buffer){load_word(bytes + DATA_OFFSET), load_word(bytes + CAPACITY_OFFSET)};
    return buffer->start && buffer->size && load_word(bytes + SIZE_OFFSET) <= buffer->size;
}
