/* Bounds on what a target may claim, each far above anything real. docs/limits.md lists them. */
#pragma once

#include <stdint.h>

#define MAX_REFCOUNT (UINT64_C(1) << 36) /* and below the addresses that free lists put there */
#define MAX_ITEMS (UINT64_C(1) << 40)
#define MAX_REPR_BYTES ((size_t)1 << 30)

enum {
    MAX_BASICSIZE = 1 << 28,
    MAX_ITEMSIZE = 1 << 20,
    MAX_C_STRING = 1 << 16,
    MAX_CLASS_DEPTH = 10000, /* classes in an MRO or a chain of bases */
    MAX_METATYPE_DEPTH = 64,
    MAX_NESTED_TYPE_LOADS = 4, /* a type's name has a type, whose name has a type */
    MAX_DEFINITIONS = 1 << 20, /* in tp_members and its like */
    MAX_NESTING = 2000,        /* containers within one another in a repr */
    MAX_DTYPE_NESTING = 256,   /* records and subarrays within one another */
    MAX_INTERPRETERS = 1 << 16,
};
