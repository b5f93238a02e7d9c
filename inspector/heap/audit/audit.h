/* Checks a heap for corruption, and finds the holders of the faulty objects. */
#pragma once

#include "heap/audit/findings.h"

/* `audit` starts zeroed, and must not outlive the heap. */
MUST_CHECK bool audit_heap(struct heap *heap, struct audit *audit);
void audit_free(struct audit *audit);
