/* The sections of one ELF file that describe types: mapped, and inflated when first read. */
#pragma once

#include "base/vector.h"
#include "target/modules/section.h"

struct debug_section {
    char name[32]; /* always ".debug_...", however the file stores it */
    struct section content;
};

struct debug_sections {
    Elf *elf;
    const char *path;
    unsigned pointer_size;
    bool is_split; /* a .dwo or .dwp file */
    VECTOR(struct debug_section) all;
};

/* The descriptor may be closed afterwards. Close the sections after a failure too. */
MUST_CHECK bool debug_sections_open(struct debug_sections *sections, int descriptor,
                                    const char *path);
void debug_sections_close(struct debug_sections *sections);

/* NULL if there is none. */
struct debug_section *debug_section_named(const struct debug_sections *sections, const char *name);
MUST_CHECK bool debug_section_read(const struct debug_sections *sections,
                                   struct debug_section *section);
