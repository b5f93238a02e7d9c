/* Names the blocks that start with a C++ vtable. Its type information survives stripping. */
#pragma once

#include "heap/native/native.h"
#include "object/libraries/data_buffer.h"

typedef VECTOR(struct data_buffer) data_buffer_list;

/* Sets each block's class, and lists the data that the classes of known libraries point to. */
MUST_CHECK bool classes_find(struct native *native, data_buffer_list *buffers);
