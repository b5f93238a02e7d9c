/* Chooses the built-in layout that is closest to an interpreter, and unpacks it. */
#include "layout/builtin/builtin.h"

#include "base/error.h"
#include "layout/packed.h"
#include "layout/release.h"

#include <elf.h>
#include <libdeflate.h>
#include <string.h>

/* embed.S */
extern const uint8_t builtin_layouts[];
extern const uint8_t builtin_layouts_end[];

void builtin_append_name(struct text *out, const struct builtin_header *header)
{
    text_append(out, "Python ");
    release_append_version(out, header->version);
    text_printf(out, "%s%s, %s", header->flavour & FLAVOUR_FREE_THREADED ? ", free-threaded" : "",
                header->flavour & FLAVOUR_DEBUG ? ", debug build" : "",
                header->machine == EM_AARCH64 ? "aarch64" : "x86-64");
}

static const uint8_t *start_of(const struct builtin *builtin, enum builtin_part part)
{
    const uint8_t *start = builtin->catalogs;
    for (size_t before = 0; before < part; before++)
        start += builtin->header.sizes[before].deflated;
    return start;
}

bool builtin_next(struct builtin *builtin)
{
    const uint8_t *next = builtin->catalogs ? start_of(builtin, BUILTIN_PARTS) : builtin_layouts;
    if (next == builtin_layouts_end)
        return false;
    memcpy(&builtin->header, next, sizeof builtin->header);
    builtin->catalogs = next + sizeof builtin->header;
    return true;
}

static bool can_serve(const struct builtin_header *reference, const struct builtin_header *wanted)
{
    return release_is_same_minor(reference->version, wanted->version) &&
           !release_is_unstable(wanted->version) &&
           !((reference->flavour ^ wanted->flavour) & FLAVOUR_FREE_THREADED);
}

/*
 * Ranks a reference by flavour, then architecture, then release. A difference in any of them moves
 * private fields, which the proof then finds. An early release is a reference only if it is the
 * last one with some object struct, so the nearest later release is preferred.
 */
static uint64_t distance(const struct builtin_header *reference,
                         const struct builtin_header *wanted)
{
    uint64_t other_flavour = reference->flavour != wanted->flavour;
    uint64_t other_machine = reference->machine != wanted->machine;
    uint32_t releases_up = reference->version - wanted->version;
    uint64_t is_older = reference->version < wanted->version;
    return other_flavour << 34 | other_machine << 33 | is_older << 32 |
           (is_older ? -releases_up : releases_up);
}

bool builtin_choose(struct binary *interpreter, uint32_t version, struct builtin *builtin)
{
    struct builtin_header wanted = {.version = version,
                                    .machine = (uint16_t)binary_machine(interpreter),
                                    .flavour = (uint16_t)release_flavour(interpreter)};
    *builtin = (struct builtin){0};
    for (struct builtin each = {0}; builtin_next(&each);) {
        if (can_serve(&each.header, &wanted) &&
            (!builtin->catalogs ||
             distance(&each.header, &wanted) < distance(&builtin->header, &wanted)))
            *builtin = each;
    }
    if (builtin->catalogs)
        return true;
    SCOPED_TEXT(name);
    builtin_append_name(&name, &wanted);
    return fail(ERROR_NOT_FOUND, "obhead %s has no built-in layout for %s", OBHEAD_VERSION,
                text_string(&name));
}

struct catalog *builtin_read(const struct builtin *builtin, enum builtin_part part)
{
    const uint8_t *deflated = start_of(builtin, part);
    size_t size = builtin->header.sizes[part].packed;
    CLEANUP(free_pointer) void *packed = malloc(size);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_inflated =
        ((packed && inflater) || fail_no_memory()) &&
        (libdeflate_deflate_decompress(inflater, deflated, builtin->header.sizes[part].deflated,
                                       packed, size, NULL) == LIBDEFLATE_SUCCESS ||
         fail(ERROR_CORRUPT, "the built-in layouts are damaged; install obhead again"));
    libdeflate_free_decompressor(inflater);
    return is_inflated ? catalog_unpack(packed, size) : NULL;
}
