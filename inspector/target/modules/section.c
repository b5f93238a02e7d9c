/* Decompresses ELF sections: zlib streams with libdeflate, and other formats with libelf. */
#include "target/modules/section.h"

#include "base/error.h"

#include <endian.h>
#include <gelf.h>
#include <libdeflate.h>
#include <string.h>

enum {
    GNU_HEADER_SIZE = 12,     /* of a .zdebug section: "ZLIB", then a big-endian size */
    MAX_DEFLATE_RATIO = 1032, /* no valid stream grows more */
};

static bool find_stream(struct section *section, const Elf_Data *data, size_t header_size)
{
    section->deflated = (struct mapped_file){(const uint8_t *)data->d_buf + header_size,
                                             data->d_size - header_size};
    return section->size / MAX_DEFLATE_RATIO <= data->d_size;
}

bool section_open(struct section *section, Elf_Scn *handle, const char *name)
{
    GElf_Shdr header;
    *section = (struct section){.handle = handle};
    if (!gelf_getshdr(handle, &header))
        return false;
    bool is_gnu = strncmp(name, ".zdebug_", strlen(".zdebug_")) == 0;
    section->size = header.sh_size;
    section->is_compressed = is_gnu || header.sh_flags & SHF_COMPRESSED;
    if (!section->is_compressed)
        return true;

    const Elf_Data *data = elf_rawdata(handle, NULL);
    if (is_gnu) {
        if (!data || data->d_size < GNU_HEADER_SIZE || memcmp(data->d_buf, "ZLIB", 4) != 0)
            return false;
        memcpy(&section->size, (const char *)data->d_buf + 4, sizeof section->size);
        section->size = be64toh(section->size);
        return find_stream(section, data, GNU_HEADER_SIZE);
    }
    GElf_Chdr prefix;
    if (!data || data->d_size < sizeof prefix || !gelf_getchdr(handle, &prefix))
        return false;
    section->size = prefix.ch_size;
    return prefix.ch_type != ELFCOMPRESS_ZLIB || find_stream(section, data, sizeof prefix);
}

void section_close(struct section *section)
{
    free(section->allocation);
}

/* libelf would use zlib, which takes three times as long. */
bool section_inflate(const struct section *section, void *buffer)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return fail_no_memory();
    enum libdeflate_result result = libdeflate_zlib_decompress(
        inflater, section->deflated.bytes, section->deflated.size, buffer, section->size, NULL);
    libdeflate_free_decompressor(inflater);
    return result == LIBDEFLATE_SUCCESS || fail(ERROR_CORRUPT, "a compressed section is damaged");
}

bool section_read(struct section *section)
{
    if (section->bytes)
        return true;
    if (section->deflated.bytes) {
        free(section->allocation);
        if (!(section->allocation = malloc(section->size + 1)))
            return fail_no_memory();
        section->bytes = section_inflate(section, section->allocation) ? section->allocation : NULL;
        return section->bytes != NULL;
    }
    if (section->is_compressed && elf_compress(section->handle, 0, 0) < 0)
        return fail(ERROR_UNSUPPORTED, "libelf cannot decompress a section");
    const Elf_Data *data = elf_getdata(section->handle, NULL);
    if (!data || data->d_size != section->size)
        return fail(ERROR_CORRUPT, "a section is damaged");
    section->bytes = data->d_buf;
    return true;
}
