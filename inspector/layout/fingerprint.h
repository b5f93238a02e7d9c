/* Identifies a build by values that survive stripping. */
#pragma once

#include "target/modules/binary.h"

/* Each is "" where it is not known. */
struct fingerprint {
    char build_id[129];
    char code_checksum[9]; /* CRC-32 of .text, since many interpreters have no build id */
};

struct fingerprint fingerprint_of(struct binary *binary);

/* Whether the two differ in a value that both of them have. */
bool fingerprints_conflict(const struct fingerprint *one, const struct fingerprint *other);
