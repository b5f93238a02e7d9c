/* What the instructions before a return address tell about their call. */
#pragma once

#include "base/vector.h"
#include "target/target.h"

/* Returns the function that was called, by way of the PLT or not; 0 for a call through a pointer.
 * Unlike the next frame, this names a function that has ended in a tail call. */
address_t call_site_callee(struct target *target, address_t return_address);

/* Appends the addresses that were loaded as constants for the call, the last one first. On x86-64
 * instructions have no marked start, so the caller must check what each address holds. */
MUST_CHECK bool call_site_constants(struct target *target, address_t return_address,
                                    address_list *constants);
