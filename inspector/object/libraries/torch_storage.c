/*
 * c10/core/StorageImpl.h: after the counts come a DataPtr of four words, and the size in bytes. For
 * memory that torch allocated, the DataPtr has the address twice: as the data, and as what to free.
 */
#include "object/libraries/data_buffer.h"
#include "object/read.h"

enum {
    FIRST_DATA_OFFSET = 2 * WORD,
    LAST_DATA_OFFSET = 3 * WORD, /* where the two counts have a word each */
    DATA_POINTER_SIZE = 4 * WORD,
};

bool torch_storage_data(const char *class, const uint8_t *bytes, uint64_t size,
                        struct data_buffer *buffer)
{
    if (size < LAST_DATA_OFFSET + DATA_POINTER_SIZE + WORD ||
        strcmp(class, "c10::StorageImpl") != 0)
        return false;
    for (const uint8_t *at = bytes + FIRST_DATA_OFFSET; at <= bytes + LAST_DATA_OFFSET;
         at += WORD) {
        *buffer = (struct data_buffer){load_word(at), load_word(at + DATA_POINTER_SIZE)};
        if (buffer->start && buffer->size &&
            (load_word(at + WORD) == buffer->start || load_word(at + 2 * WORD) == buffer->start))
            return true;
    }
    return false;
}
