/* A catalog describes the C structs of one build, whether read from DWARF or from a file. */
#pragma once

#include "base/arena.h"

struct catalog;

/* What a member holds, through all typedefs; for an array, what each element holds. */
enum c_class {
    C_SIGNED,
    C_UNSIGNED,
    C_CHAR, /* plain char */
    C_FLOAT,
    C_POINTER,
    C_STRING,   /* pointer to plain char */
    C_FUNCTION, /* pointer to a function */
    C_OBJECT,   /* pointer to PyObject, or to a struct that starts with one */
    C_STRUCT,   /* a struct or union in place */
};

/* Converts between a class and its name in layout files. */
const char *c_class_name(enum c_class holds);
MUST_CHECK bool c_class_parse(const char *name, enum c_class *holds);

struct c_member {
    const char *name; /* "" for an anonymous struct or union */
    const char *type; /* as C spells it */
    enum c_class holds;
    uint32_t offset;
    uint32_t size;                 /* of the whole member; 0 for a flexible array */
    uint32_t element_size;         /* 0 unless it is an array */
    uint8_t bit_shift;             /* within the `size` bytes at `offset`, read as one integer */
    uint8_t bit_width;             /* 0 unless it is a bit-field */
    const struct c_struct *nested; /* for C_STRUCT, unless the catalog left its inside out */
};

/* Every member lies within `size`, and nesting never loops: a catalog is checked when it loads. */
struct c_struct {
    const char *name; /* "" if it has neither tag nor typedef name */
    uint32_t size;
    bool is_union;
    size_t member_count;
    const struct c_member *members; /* in the order of declaration */
};

/* Finds a struct by its tag or typedef name. Returns NULL if there is none. */
const struct c_struct *catalog_find(const struct catalog *catalog, const char *name);
void catalog_destroy(struct catalog *catalog);

/* For CLEANUP. */
static inline void catalog_release(struct catalog *const *catalog)
{
    catalog_destroy(*catalog);
}

/* A name that was looked for, and what the build has under it. */
struct catalog_entry {
    const char *name;
    const struct c_struct *declaration; /* NULL if the build has no such struct */
};

/* The entries are sorted by name. */
size_t catalog_entry_count(const struct catalog *catalog);
const struct catalog_entry *catalog_entry_at(const struct catalog *catalog, size_t index);

/* Counts the entries that have a struct. */
size_t catalog_defined_count(const struct catalog *catalog);

/* NULL if the name was never looked for. */
const struct catalog_entry *catalog_entry_named(const struct catalog *catalog, const char *name);

enum path_outcome {
    PATH_FOUND,
    PATH_ABSENT,
    PATH_LEFT_OUT, /* it leads into a member whose inside the catalog left out */
};

/* Follows "a.b[1].c". The offset of *found counts from the start of `outer`. */
enum path_outcome struct_follow(const struct c_struct *outer, const char *path, size_t length,
                                struct c_member *found);

/* Compares all but the names of the two structs themselves. Either may be NULL. */
bool struct_equals(const struct c_struct *one, const struct c_struct *other);

/* Whether the struct is PyObject or starts with a PyObject. */
bool struct_is_object(const struct c_struct *declaration);

/* The functions below fill a catalog. They validate what is added, whatever its source. */

enum {
    CATALOG_MAX_NESTING = 32,
};

struct catalog *catalog_create(void);

/* The arena for the members and strings of added structs, which the catalog does not copy. */
struct arena *catalog_arena(struct catalog *catalog);

/* Nested structs must be added first. Fails with ERROR_CORRUPT if the struct is invalid. */
const struct c_struct *catalog_add_struct(struct catalog *catalog, const struct c_struct *added);

/* A NULL declaration records that the build has no such struct. A name keeps its first struct. */
MUST_CHECK bool catalog_add_entry(struct catalog *catalog, const char *name,
                                  const struct c_struct *declaration);

/* A deep copy of another catalog's entry. */
MUST_CHECK bool catalog_copy_entry(struct catalog *catalog, const struct catalog_entry *entry);

/*
 * Copies the entries for which `catalog` has no struct. If `except` is given, copies only the
 * entries that have a struct in `from` and none in `except`.
 */
MUST_CHECK bool catalog_copy_missing(struct catalog *catalog, const struct catalog *from,
                                     const struct catalog *except);

/* Every struct, nested ones too, each after those that it nests. */
size_t catalog_struct_count(const struct catalog *catalog);
const struct c_struct *catalog_struct_at(const struct catalog *catalog, size_t index);
size_t catalog_struct_index(const struct c_struct *declaration);
