/* The C++ classes of known libraries that point to bulk data, and say how much of it there is. */
#pragma once

#include "base/basics.h"

struct data_buffer {
    address_t start;
    uint64_t size;
};

/* Each is given the name and the bytes of a C++ value. It returns false for another class, or if
 * the fields do not agree with each other. */
bool arrow_buffer_data(const char *class, const uint8_t *bytes, uint64_t size,
                       struct data_buffer *buffer);
bool torch_storage_data(const char *class, const uint8_t *bytes, uint64_t size,
                        struct data_buffer *buffer);
