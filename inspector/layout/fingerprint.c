/* Computes and compares the build id and code checksum of binaries. */
#include "layout/fingerprint.h"

#include <libdeflate.h>
#include <stdio.h>
#include <string.h>

struct fingerprint fingerprint_of(struct binary *binary)
{
    struct fingerprint fingerprint = {0};
    if (binary_build_id(binary))
        snprintf(fingerprint.build_id, sizeof fingerprint.build_id, "%s", binary_build_id(binary));
    struct mapped_file code = binary_section_bytes(binary, ".text");
    if (code.bytes)
        snprintf(fingerprint.code_checksum, sizeof fingerprint.code_checksum, "%08x",
                 libdeflate_crc32(0, code.bytes, code.size));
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
