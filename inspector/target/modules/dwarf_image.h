/*
 * A private copy of a debug file, prepared for libdw. Given the file itself, libdw inflates every
 * section with zlib when it starts, including those that are never read.
 */
#pragma once

#include "target/modules/binary_internal.h"

/* A zeroed image is closed. */
struct dwarf_image {
    uint8_t *bytes; /* the file's, and then the inflated sections' */
    uint64_t size;
    Elf *elf;
};

/* The image omits the locations of variables. Close it after a failure too. */
MUST_CHECK bool dwarf_image_open(struct dwarf_image *image, struct binary *file);
void dwarf_image_close(struct dwarf_image *image);
