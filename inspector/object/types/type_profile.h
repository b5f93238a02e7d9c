/*
 * A copy of everything that describes one class: its bases, fields, slots, tables and dict. Once it
 * is read, a process can resume while the symbols of its functions are looked up.
 */
#pragma once

#include "object/member.h"
#include "object/text/kept_ref.h"
#include "object/types/definitions.h"
#include "object/types/slot_origin.h"

struct profile_callee {
    const char *dunder;
    const char *owner;
    struct kept_ref method;
    const char *file; /* NULL unless it is a Python function */
    int line;
};

struct profile_slot {
    const struct slot *slot;
    address_t function;
    const char *from; /* NULL if damage hides it */
    bool is_inherited;
    bool dispatches;
    bool serves;
    struct profile_callee *callees;
    size_t callee_count;
};

/* A member of the type's struct that is no slot. */
struct profile_field {
    const struct c_member *member;
    uint64_t value;
};

struct profile_entry {
    struct text name; /* the repr() of a key that is not a string */
    bool name_is_repr;
    struct kept_ref value;
    bool wraps_c; /* the value is a descriptor for one of the type's slots, methods, members or
                     getsets */
};

typedef VECTOR(const char *) name_list;

enum class_origin {
    ORIGIN_STATIC,
    ORIGIN_SPEC,
    ORIGIN_CLASS,
    ORIGIN_CLASSIC,
};

struct type_profile {
    const struct type *type; /* NULL for a classic class */
    struct kept_ref object;
    const char *name;
    enum class_origin origin;
    const char *doc;
    bool doc_is_cut;
    const char *base;
    const char *base_damage; /* what is wrong with the chain of tp_base, or NULL */
    name_list metatypes;     /* its type, that one's type, and so on up to `type` */
    name_list bases;
    name_list mro;
    VECTOR(struct profile_field) fields;
    VECTOR(struct profile_slot) slots;
    definition_list methods;
    member_list members;
    definition_list getsets;
    address_t dict;
    bool dict_is_per_interpreter;
    VECTOR(struct profile_entry) entries;
    address_t shared_keys;
    name_list shared_names;
};

struct profiler {
    struct python *python;
    name_list damage; /* why each part that is missing could not be read */
    struct slot_tracer tracer;
    VECTOR(struct type_profile) profiles;
    struct arena arena;
};

/* `profiler` starts zeroed. Damage in the target is noted in it, and is not a failure. */
MUST_CHECK bool profiler_start(struct profiler *profiler, struct python *python);
MUST_CHECK bool profiler_add(struct profiler *profiler, const struct class *class);

/* Adds the first `limit` of the type's direct and indirect subclasses, and counts the others. */
MUST_CHECK bool profiler_add_descendants(struct profiler *profiler, const struct type *type,
                                         uint64_t limit, size_t *omitted);
void profiler_free(struct profiler *profiler);
