/* A decoded type object, and the queries on it that read no other object. */
#pragma once

#include "object/kind.h"
#include "object/member.h"

/* What lies before an object's address, in bytes: the pre-header, then the GC head. */
struct prefix {
    uint32_t preheader;
    uint32_t gc_head;
};

/* A word in every instance that owns a reference unless it is NULL. */
struct reference_word {
    const char *name;
    uint32_t offset;
    bool is_attribute; /* otherwise `name` is a C field's, which Python code cannot use */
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

    /* The remaining fields describe the instances, and include what those inherit. */
    struct prefix prefix;
    bool has_managed_dict;
    bool has_managed_weaklist;
    bool has_inline_values;
    uint64_t members_end;
    const struct reference_word *references; /* without the dict's word and the weak list's */
    size_t reference_count;

    enum kind_id kind_id;
    const struct kind *kind;            /* the description of that kind */
    const struct type *kind_type;       /* the nearest base, or itself, that the kind describes */
    const struct c_struct *declaration; /* the struct that the instances start with */

    const char *name; /* type_name() fills these two in */
    bool name_has_module;

    bool has_sought_known_class; /* known_class_of() fills these two in */
    const struct known_class *known_class;
    const struct c_fields *c_fields; /* c_fields_of() fills it in */
};

/* Returns the part of tp_name after its last dot. */
const char *type_short_name(const struct type *type);

/* Finds the dict of the type's attributes, which is 0 if the type is not ready. */
MUST_CHECK bool type_dict(struct python *python, const struct type *type, address_t *dict);

/* Finds where an interpreter keeps a static builtin type's dict and subclasses; 0 for others. */
MUST_CHECK bool type_state_in(struct python *python, const struct type *type, address_t interpreter,
                              address_t *state);

/* Whether `other` is on the type's chain of tp_base, so that the instances have its fields. */
bool type_extends(const struct type *type, address_t other);

/* Returns the member of the type or of a base that has this name, or NULL. */
const struct member *type_find_member(const struct type *type, const char *name);

/* Returns the offset of the field that the attribute's C getter returns; 0 if it does more. */
uint32_t type_getter_offset(const struct type *type, const char *attribute);
