/* Splits long text into pieces that can be escaped one at a time. */
#pragma once

#include "base/basics.h"

enum {
    PIECE_BYTES = 64 * 1024,
    MAX_CONTINUATION_BYTES = 3,
};

/* The length of the first piece: at most PIECE_BYTES, and not ending within a character. */
static inline size_t utf8_piece_length(const char *bytes, size_t length)
{
    if (length <= PIECE_BYTES)
        return length;
    for (size_t end = PIECE_BYTES; end >= PIECE_BYTES - MAX_CONTINUATION_BYTES; end--) {
        if ((bytes[end] & 0xc0) != 0x80)
            return end;
    }
    return PIECE_BYTES;
}
