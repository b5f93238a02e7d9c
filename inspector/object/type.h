/* Type objects, each decoded once. */
#pragma once

#include "object/read.h"

struct kind;

/* What lies before an object's address, in bytes: the pre-header, then the GC head. */
struct prefix {
    uint32_t preheader;
    uint32_t gc_head;
};

/* An entry of tp_members: a C field, or one of __slots__. */
struct member {
    const char *name;
    enum member_code code;
    uint64_t offset;
    bool read_only;
    address_t definition; /* its PyMemberDef */
};

/* A word of every instance that owns a reference, where it is not NULL. */
struct reference_word {
    const char *name;
    uint32_t offset;
    bool is_attribute; /* else `name` is the C field's, which Python cannot spell */
};

struct type {
    address_t address;
    struct view view;
    const char *c_name; /* tp_name */
    uint64_t flags;
    uint64_t basicsize;
    uint64_t itemsize;
    int64_t dictoffset;
    int64_t weaklistoffset;
    const struct type *base; /* NULL for `object`, and where tp_base is damaged */
    bool base_is_damaged;

    bool has_slots; /* its members are __slots__ */
    const struct member *members;
    size_t member_count;

    /* The rest is about its instances, and takes in what they inherit. */
    struct prefix prefix;
    bool has_managed_dict;
    bool has_managed_weaklist;
    bool has_inline_values;
    uint64_t members_end;
    const struct reference_word *references; /* without the dict's word and the weak list's */
    size_t reference_count;

    const struct kind *kind;            /* never NULL */
    const struct type *kind_type;       /* the nearest base, or itself, that the kind describes */
    const struct c_struct *declaration; /* the struct that they start with */

    const char *name; /* type_name() fills these two in */
    bool name_has_module;
};

const struct type *type_load(struct python *python, address_t address);

/* NULL, with the error set, if there is no type there. It lives as long as `python` does. */
static inline const struct type *type_at(struct python *python, address_t address)
{
    const struct type *known = address_map_get(&python->types, address);
    return known ? known : type_load(python, address);
}

/* module.qualname, without the module for builtins; tp_name where those cannot be read. */
const char *type_name(struct python *python, const struct type *type);

/* tp_name after its last dot. */
const char *type_short_name(const struct type *type);

/* The dict of its attributes, or 0 if it is not ready. */
MUST_CHECK bool type_dict(struct python *python, const struct type *type, address_t *dict);

/* Where the main interpreter keeps a static builtin type's dict and subclasses; else 0. */
MUST_CHECK bool type_interpreter_state(struct python *python, const struct type *type,
                                       address_t *state);

/* The same for any interpreter, each of which has its own. */
MUST_CHECK bool type_state_in(struct python *python, const struct type *type, address_t interpreter,
                              address_t *state);

/* By tp_base: whether its instances start with the other type's fields. */
bool type_extends(const struct type *type, address_t other);

/* Static, or made from a C spec; as against one that Python code made. */
bool type_is_from_c(struct python *python, const struct type *type);
