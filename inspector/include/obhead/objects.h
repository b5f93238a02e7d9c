/*
 * Objects and the heap as C data, for a session that has a target or a host. A false or NULL result
 * is explained by obhead_message().
 */
#pragma once

#include "obhead/obhead.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An object or a C value. Its strings are safe for a terminal. */
struct obhead_value {
    uint64_t address; /* 0 for what is no object, such as a C number in a member */
    const char *name; /* of a child: "owner", "[0]", "['key']" */
    const char *type; /* NULL where no object is */
    const char *repr; /* always there when `address` is 0 */
    bool has_children;
};

/* Limits on the size of a repr. 0 is no limit. */
struct obhead_limits {
    size_t items;     /* of each container or string */
    unsigned nesting; /* levels of containers; those of the last level show no items */
    bool is_brief;    /* for a line of a backtrace */
};

/*
 * Follows ".name[0]" from an object; or from 0, a path that starts at a variable or a module. Sets
 * `address`, or for a C value `repr`.
 */
OBHEAD_API bool obhead_resolve(struct obhead_session *session, uint64_t start, const char *path,
                               struct obhead_value *value);

/* Gives the type and repr at any address. With NULL `limits` it makes no repr, and is quick. */
OBHEAD_API bool obhead_describe(struct obhead_session *session, uint64_t address,
                                const struct obhead_limits *limits, struct obhead_value *value);

enum obhead_dict_kind {
    OBHEAD_DICT_NONE,
    OBHEAD_DICT_OFFSET,
    OBHEAD_DICT_NEGATIVE_OFFSET, /* counted from the end of a variable-size object */
    OBHEAD_DICT_MANAGED,         /* in the pre-header */
    OBHEAD_DICT_INLINE,          /* managed, and the values lie at the end of the object */
};

struct obhead_header {
    uint64_t type_address;
    const char *type;
    int64_t refcount; /* meaningless for an immortal object */
    bool is_immortal;
    uint64_t size; /* of its own block, with the GC head and the pre-header */
    enum obhead_dict_kind dict_kind;
    uint64_t dict; /* 0 while there is no dict object */
};

OBHEAD_API bool obhead_read_header(struct obhead_session *session, uint64_t address,
                                   struct obhead_header *header);

enum obhead_storage {
    OBHEAD_STORAGE_INLINE,     /* the instance's values array */
    OBHEAD_STORAGE_DICT,       /* the instance's dict */
    OBHEAD_STORAGE_SLOT,       /* one of __slots__ */
    OBHEAD_STORAGE_MEMBER,     /* a C field in tp_members, or in an extension's DWARF */
    OBHEAD_STORAGE_CLASS,      /* a value or a method in a class's dict */
    OBHEAD_STORAGE_DESCRIPTOR, /* code that would have to run */
};

struct obhead_attribute {
    struct obhead_value value; /* only its name, for a descriptor and for what is not set */
    enum obhead_storage storage;
    const char *owner; /* the class whose dict has it; NULL for an instance's own entry */
    uint64_t location; /* of the word or the C field that holds the value */
    bool is_shadowed;
};

struct obhead_attributes {
    const struct obhead_attribute *items; /* its own as vars() has them, then along the MRO */
    size_t count;
    const char *damage; /* why some are missing or unreadable, or NULL */
};

/* Lists all attributes, with `limits` as for obhead_describe(). The list owns its strings. */
OBHEAD_API struct obhead_attributes *obhead_list_attributes(struct obhead_session *session,
                                                            uint64_t address,
                                                            const struct obhead_limits *limits);

/* Frees the list and its strings. Takes NULL. */
OBHEAD_API void obhead_free_attributes(struct obhead_attributes *attributes);

struct obhead_heap_walk;

struct obhead_heap_object {
    uint64_t address;
    uint64_t size;    /* with the blocks that it alone owns, as `obhead heap` counts */
    const char *type; /* the walk's, and one pointer for each class, until the walk is closed */
};

/*
 * Starts a walk over every live object. The session is frozen until the walk is closed, so other
 * calls may be made in between. Close the walk before the session is destroyed.
 */
OBHEAD_API struct obhead_heap_walk *obhead_heap_open(struct obhead_session *session);

/* Returns the next object by address, valid until the next call; NULL at the end or on failure. */
OBHEAD_API const struct obhead_heap_object *obhead_heap_next(struct obhead_heap_walk *walk);

/* Ends the walk. Any status but OBHEAD_ANSWERED means missed objects; see obhead_message(). */
OBHEAD_API enum obhead_status obhead_heap_close(struct obhead_heap_walk *walk);

#ifdef __cplusplus
}
#endif
