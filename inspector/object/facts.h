/*
 * Facts of CPython that DWARF does not record: macro values, tag bits and conventions, each with
 * the file of CPython that defines it. All are for 64-bit builds.
 */
#pragma once

#include "layout/layout.h"

enum {
    WORD = 8
};

/* Include/object.h. Python 2 gives the low bits other meanings, so ask `struct features` first. */
#define TYPE_FLAG_STATIC_BUILTIN (UINT64_C(1) << 1)
#define TYPE_FLAG_INLINE_VALUES (UINT64_C(1) << 2)
#define TYPE_FLAG_MANAGED_WEAKREF (UINT64_C(1) << 3)
#define TYPE_FLAG_MANAGED_DICT (UINT64_C(1) << 4)
#define TYPE_FLAG_IMMUTABLE (UINT64_C(1) << 8)
#define TYPE_FLAG_HEAP (UINT64_C(1) << 9)
#define TYPE_FLAG_READY (UINT64_C(1) << 12)
#define TYPE_FLAG_GC (UINT64_C(1) << 14)
#define TYPE_FLAG_TYPE_SUBCLASS (UINT64_C(1) << 31)

/* Include/refcount.h, and Include/internal/pycore_object.h for the deferred bias. */
#define IMMORTAL_BIT (UINT64_C(1) << 31)
#define IMMORTAL_LOCAL_REFCOUNT UINT32_MAX
#define DEFERRED_REFCOUNT_BIAS (INT64_MAX / 8)
enum {
    SHARED_REFCOUNT_SHIFT = 2,
    SHARED_REFCOUNT_STATE_MASK = 3,
    LOWEST_STATIC_REFCOUNT = 900000000, /* 3.11 starts static objects at 999,999,999 */
};

/* Include/internal/pycore_gc.h; before 3.8, Include/objimpl.h. */
enum {
    GC_LINK_FLAGS = 3,       /* the low bits of both links */
    GC_PREV_FINALIZED = 1,   /* in the link to the previous object */
    GC_PREV_COLLECTING = 2,  /* the link then holds a count instead */
    GC_REFS_UNTRACKED = -2,  /* in gc_refs, which Python 3 shifts left by one */
    GC_BIT_TRACKED = 1 << 0, /* in ob_gc_bits */
};

/* Include/internal/pycore_object.h: two words before the GC head, or before the object. */
enum {
    PREHEADER_SIZE = 2 * WORD,
    PREHEADER_FIRST = 0,   /* the weak references; in 3.11, the values */
    PREHEADER_DICT = WORD, /* in 3.12, the values less one while there is no dict */
    VALUES_TAG = 1,
};

/* Include/internal/pycore_dict.h. In 3.11 and 3.12, bytes before a values array describe it. */
enum {
    DICT_KEYS_GENERAL = 0,
    DICT_UNIQUE_ID_SHIFT = 32, /* in _ma_watcher_tag, of a dict that each thread counts */
    VALUES_PREFIX_SIZE_AT = -1,
    VALUES_COUNT_AT = -2, /* and below it, downwards, each value's index in order of insertion */
};

/* Include/cpython/longintrepr.h. */
enum {
    INTEGER_TAG_SIGN_MASK = 3,
    INTEGER_TAG_NEGATIVE = 2,
    INTEGER_TAG_COUNT_SHIFT = 3,
    INTEGER_BITS_PER_TWO_BYTES = 15, /* a digit has 15 bits or 30 */
};

/* Include/internal/pycore_runtime_structs.h; earlier, Objects/longobject.c and intobject.c. */
#define LARGER_INT_CACHE_SINCE PYTHON_VERSION(3, 15)
enum {
    SMALLEST_CACHED_INT = -5,
    LARGEST_CACHED_INT = 256,
    LARGEST_CACHED_INT_LATER = 1024,
};

/* Objects/dictobject.c and Include/cpython/setobject.h: the slots of a new dict or set. */
enum {
    SMALLEST_HASH_TABLE = 8
};

/* Objects/setobject.c: a deleted entry has no hash. In Python 2 it points at this text instead. */
#define NO_HASH UINT64_MAX
#define SET_DELETED_KEY "<dummy key>"

/* Include/descrobject.h; before 3.12, Include/structmember.h. */
enum member_code {
    MEMBER_SHORT = 0,
    MEMBER_INT = 1,
    MEMBER_LONG = 2,
    MEMBER_FLOAT = 3,
    MEMBER_DOUBLE = 4,
    MEMBER_STRING = 5,
    MEMBER_OBJECT = 6,
    MEMBER_CHAR = 7,
    MEMBER_BYTE = 8,
    MEMBER_UNSIGNED_BYTE = 9,
    MEMBER_UNSIGNED_SHORT = 10,
    MEMBER_UNSIGNED_INT = 11,
    MEMBER_UNSIGNED_LONG = 12,
    MEMBER_STRING_IN_PLACE = 13,
    MEMBER_BOOL = 14,
    MEMBER_OBJECT_OR_UNSET = 16,
    MEMBER_LONG_LONG = 17,
    MEMBER_UNSIGNED_LONG_LONG = 18,
    MEMBER_SSIZE = 19,
    MEMBER_NONE = 20,
};
enum {
    MEMBER_FLAG_READ_ONLY = 1
};

/* Include/internal/mimalloc/mimalloc/types.h. */
enum {
    MIMALLOC_SEGMENT_ALIGNMENT = 32 << 20,
    MIMALLOC_SLICE_SIZE = 64 << 10,
};

/* Include/patchlevel.h. */
#define PYTHON_VERSION(major, minor) ((uint32_t)(major) << 24 | (uint32_t)(minor) << 16)

/* The versions in which behaviour changed without a change to any struct. */
#define RUNTIME_STATE_SINCE PYTHON_VERSION(3, 7)   /* Python/pylifecycle.c */
#define MODULE_GETATTR_SINCE PYTHON_VERSION(3, 7)  /* Objects/moduleobject.c */
#define IMMUTABLE_FLAG_SINCE PYTHON_VERSION(3, 10) /* Include/object.h */

/* Objects/moduleobject.c, from 3.15: a get resolves a global of this type, and never returns it. */
#define LAZY_IMPORT_TYPE "lazy_import"

/* Include/objimpl.h: before this, PyObject_New() took no reference to a heap type. */
#define C_INSTANCES_OWN_TYPE_SINCE PYTHON_VERSION(3, 8)

/* Objects/descrobject.c: before this, a property used one tuple for all calls of its getter. */
#define PROPERTY_KEEPS_ARGUMENTS_BEFORE PYTHON_VERSION(3, 8)

/* Objects/funcobject.c: between these, a classmethod calls the __get__ of what it wraps. */
#define CLASS_METHOD_CHAINS_SINCE PYTHON_VERSION(3, 9)
#define CLASS_METHOD_CHAINS_BEFORE PYTHON_VERSION(3, 13)

/* Objects/bytearrayobject.c: before this, repr() escapes ' even between double quotes. */
#define BYTEARRAY_QUOTES_AS_BYTES_SINCE PYTHON_VERSION(3, 15)

/* Before this, the repr() of a subclass of deque or bytearray names the base. */
#define SUBCLASS_NAMED_IN_REPR_SINCE PYTHON_VERSION(3, 7)

/* Where the attributes of a plain class's instances go before anything asks for __dict__. */
enum values_style {
    VALUES_NONE,     /* a dict, which is made at once */
    VALUES_OWN_WORD, /* 3.11: a separate array, with a pre-header word of its own */
    VALUES_TAGGED,   /* 3.12: a separate array, in the dict's word */
    VALUES_INLINE,   /* from 3.13: the end of the object */
};

/* Features of a build that no single field of the layout shows. */
struct features {
    bool python2;
    bool free_threaded;
    bool immortal_objects;
    enum values_style values;
};

struct features features_of(const struct layout *layout);
