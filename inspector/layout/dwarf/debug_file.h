/* DWARF entries as plain values. Nothing beyond this header sees libdwarf. */
#pragma once

#include "layout/dwarf/sections.h"

#include <dwarf.h>

struct debug_file;

/* Where an entry is. With no file it is no entry, which as a type means void. */
struct die {
    struct debug_file *file;
    uint64_t offset;
    bool in_types_section;
};

/* The attributes that types are made of. One that is absent is zero, but a name is "". */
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

/* `shared` is dwz's side file, or NULL. It and `path` must outlive the result. */
struct debug_file *debug_file_open(int descriptor, const char *path, struct debug_file *shared);
void debug_file_close(struct debug_file *file);
const struct debug_sections *debug_file_sections(const struct debug_file *file);
bool debug_file_has_shared(const struct debug_file *file);
enum step debug_file_next_unit(struct debug_file *file, struct unit *unit);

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
