/* Finds the locks that code may have released although it is inside a `with` on them. */
#pragma once

#include "runtime/waits/peek.h"

/* Removes a lock or a Condition from `managers`, with every Condition that has the same lock. */
void releases_drop_lock(struct python *python, address_t lock, address_list *managers);

/*
 * Removes the managers that a frame steps out of for a while, by a release() and then an acquire().
 * Whether it is between the two now is not known, and so neither is the holder.
 */
void releases_drop_stepped_out(struct python *python, const struct frame *frame,
                               address_list *managers);
