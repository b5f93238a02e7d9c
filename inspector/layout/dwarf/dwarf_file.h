/* Reads the entries of a DWARF file as plain values, so that callers need not use libdwarf. */
#pragma once

#include "layout/dwarf/sections.h"

#include <dwarf.h>

struct dwarf_file;

/* The position of an entry. A NULL file means no entry, which as a type is void. */
struct die {
    struct dwarf_file *file;
    uint64_t offset;
    bool in_types_section;
};

/* The attributes that describe types. An absent attribute is 0, and an absent name is "". */
struct entry {
    struct die die;
    unsigned tag;
    const char *name; /* lives as long as the file */
    struct die type;  /* or the unit that is imported, or the type that a stub stands for */
    unsigned encoding;
    uint64_t byte_size;
    uint64_t bit_size;
    uint64_t bit_position; /* of a member's lowest bit, within its struct */
    uint64_t count;        /* of a subrange */
    bool has_count;
    bool is_declaration;
    bool is_stub;
    bool is_placed_at_run_time; /* a virtual base class */
};

static inline bool tag_is_struct(unsigned tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_class_type;
}

static inline bool tag_is_member(unsigned tag)
{
    return tag == DW_TAG_member || tag == DW_TAG_inheritance;
}

struct unit {
    struct die root;
    uint64_t start; /* its bytes in its section */
    uint64_t end;
    bool is_link_time;      /* made by link-time optimisation: it only refers to others' types */
    const char *split_name; /* the .dwo file that holds its entries, or NULL */
    const char *directory;  /* where it was compiled, or NULL */
    uint64_t split_id;      /* what a skeleton and its .dwo file share, or 0 */
};

enum step {
    STEP_FAILED,
    STEP_DONE,
    STEP_ON,
};

/* `shared` is dwz's shared file, or NULL. Both it and `path` must outlive the result. */
struct dwarf_file *dwarf_file_open(int descriptor, const char *path, struct dwarf_file *shared);
void dwarf_file_close(struct dwarf_file *file);
const struct debug_sections *dwarf_file_sections(const struct dwarf_file *file);
bool dwarf_file_has_shared(const struct dwarf_file *file);
enum step dwarf_file_next_unit(struct dwarf_file *file, struct unit *unit);

/* Unique among the entries of all open files, and never 0. */
uint64_t die_key(struct die die);
MUST_CHECK bool die_read(struct die die, struct entry *entry);

/* Visits the children whose tag is wanted, for as long as the visitor says STEP_ON. */
MUST_CHECK bool die_visit_children(struct die parent, bool (*is_wanted)(unsigned tag),
                                   enum step (*visit)(void *context, const struct entry *child),
                                   void *context);

/* The same, but only for children whose bytes include one of the ascending offsets. */
MUST_CHECK bool die_visit_children_at(struct die parent, const uint64_t *offsets, size_t count,
                                      bool (*is_wanted)(unsigned tag),
                                      enum step (*visit)(void *context, const struct entry *child),
                                      void *context);
