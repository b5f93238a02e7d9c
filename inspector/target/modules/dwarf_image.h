/*
 * A private copy of a debug file, for libdw. Left to itself, libdw inflates every section as it
 * starts, slowly, and also those that are never read.
 */
#pragma once

#include "target/modules/binary_internal.h"

/* A zeroed one is closed. */
struct dwarf_image {
    uint8_t *bytes; /* the file's, and then the inflated sections' */
    uint64_t size;
    Elf *elf;
};

/* It describes code and types, but not where variables are. Close it after a failure too. */
MUST_CHECK bool dwarf_image_open(struct dwarf_image *image, struct binary *file);
void dwarf_image_close(struct dwarf_image *image);
