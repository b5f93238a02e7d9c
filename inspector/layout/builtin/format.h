/* The packed built-in layouts: for each build, a header and two deflated, packed catalogs. */
#pragma once

#include "base/basics.h"

enum builtin_part {
    BUILTIN_INTERPRETER,
    BUILTIN_MODULES, /* what only the standard extension modules define */
    BUILTIN_PARTS,
};

struct builtin_sizes {
    uint32_t packed;
    uint32_t deflated;
};

struct builtin_header {
    uint32_t version; /* as sys.hexversion */
    uint16_t machine; /* ELF's e_machine */
    uint16_t flavour;
    struct builtin_sizes sizes[BUILTIN_PARTS];
};
