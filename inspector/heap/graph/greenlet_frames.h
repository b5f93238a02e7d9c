/* Lists the frames of all suspended greenlets. */
#pragma once

#include "heap/heap.h"
#include "object/frames/frame.h"

struct greenlet_frame {
    address_t address;
    address_t greenlet;
    size_t level;
};

typedef VECTOR(struct greenlet_frame) greenlet_frame_list;

/* The list is sorted by address, and is empty until the index is complete. Damage is no failure. */
MUST_CHECK bool greenlet_frames_list(struct heap *heap, greenlet_frame_list *frames);

/* Finds whether a thread has left one greenlet and has not yet entered the next. */
MUST_CHECK bool greenlet_switch_find(struct heap *heap, bool *is_switching);
