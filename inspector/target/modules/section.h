/* The contents of one ELF section, decompressed when they are first read. */
#pragma once

#include "target/files.h"

#include <libelf.h>

/* A zeroed section is closed. */
struct section {
    Elf_Scn *handle;
    uint64_t size;               /* after decompression */
    bool is_compressed;          /* in any format */
    struct mapped_file deflated; /* the zlib stream, if that is the format */
    const uint8_t *bytes;        /* NULL until section_read() */
    void *allocation;            /* `bytes`, if they are on the heap */
};

/* Reads the headers only. Returns false, and sets no error, if they are damaged. */
MUST_CHECK bool section_open(struct section *section, Elf_Scn *handle, const char *name);
void section_close(struct section *section);

/* Sets `bytes`. Fails with ERROR_UNSUPPORTED if libelf lacks the compression format. */
MUST_CHECK bool section_read(struct section *section);

/* Decompresses `deflated` into a buffer of `size` bytes. Any thread may call this. */
MUST_CHECK bool section_inflate(const struct section *section, void *buffer);
