#include "layout/fingerprint.h"

#include <gelf.h>
#include <libdeflate.h>
#include <stdio.h>
#include <string.h>

static const Elf_Data *find_code(Elf *elf)
{
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && strcmp(name, ".text") == 0 && header.sh_type == SHT_PROGBITS)
            return elf_rawdata(section, NULL);
    }
    return NULL;
}

struct fingerprint fingerprint_of(struct binary *binary)
{
    struct fingerprint fingerprint = {0};
    if (binary_build_id(binary))
        snprintf(fingerprint.build_id, sizeof fingerprint.build_id, "%s", binary_build_id(binary));
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(binary_descriptor(binary), ELF_C_READ_MMAP, NULL);
    const Elf_Data *code = find_code(elf);
    if (code)
        snprintf(fingerprint.code_checksum, sizeof fingerprint.code_checksum, "%08x",
                 libdeflate_crc32(0, code->d_buf, code->d_size));
    elf_end(elf);
    return fingerprint;
}

static bool conflict(const char *one, const char *other)
{
    return one[0] && other[0] && strcmp(one, other) != 0;
}

bool fingerprints_conflict(const struct fingerprint *one, const struct fingerprint *other)
{
    return conflict(one->build_id, other->build_id) ||
           conflict(one->code_checksum, other->code_checksum);
}
