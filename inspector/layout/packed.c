/* Converts a catalog to and from the binary form that the cache and the built-in layouts use. */
#include "layout/packed.h"

#include "base/address_map.h"
#include "base/error.h"
#include "layout/catalog_builder.h"

#include <libdeflate.h>
#include <string.h>

/*
 * The header, the strings, each struct followed by its members, then the entries. A string is an
 * offset among the strings. A struct is its index plus one, so that 0 is none.
 */
struct packed_header {
    uint32_t strings_size;
    uint32_t struct_count;
    uint32_t entry_count;
};

struct packed_struct {
    uint32_t name;
    uint32_t size;
    uint32_t is_union;
    uint32_t member_count;
};

struct packed_member {
    uint32_t name;
    uint32_t type;
    uint32_t offset;
    uint32_t size;
    uint32_t element_size;
    uint32_t nested;
    uint16_t holds;
    uint8_t bit_shift;
    uint8_t bit_width;
};

struct packed_entry {
    uint32_t name;
    uint32_t declaration;
};

struct packer {
    struct text strings;
    struct text records;
    struct arena arena;
    struct address_map offsets; /* of the strings, by checksum */
};

static uint32_t pack_string(struct packer *packer, const char *string)
{
    size_t size = strlen(string) + 1;
    uint32_t checksum = libdeflate_crc32(0, string, size);
    const uint32_t *known = address_map_get(&packer->offsets, checksum);
    if (known && !packer->strings.failed && strcmp(packer->strings.bytes + *known, string) == 0)
        return *known;

    uint32_t offset = (uint32_t)packer->strings.length;
    text_append_bytes(&packer->strings, string, size);
    uint32_t *kept = arena_copy(&packer->arena, &offset, sizeof offset);
    packer->strings.failed |= !kept || !address_map_put(&packer->offsets, checksum, kept);
    return offset;
}

static uint32_t pack_reference(const struct c_struct *declaration)
{
    return declaration ? (uint32_t)catalog_struct_index(declaration) + 1 : 0;
}

static void pack_struct(struct packer *packer, const struct c_struct *declaration)
{
    struct packed_struct packed = {pack_string(packer, declaration->name), declaration->size,
                                   declaration->is_union, (uint32_t)declaration->member_count};
    text_append_bytes(&packer->records, &packed, sizeof packed);
    for (size_t index = 0; index < declaration->member_count; index++) {
        const struct c_member *member = &declaration->members[index];
        struct packed_member record = {
            .name = pack_string(packer, member->name),
            .offset = member->offset,
            .size = member->size,
            .element_size = member->element_size,
            .nested = pack_reference(member->nested),
            .holds = member->holds,
            .bit_shift = member->bit_shift,
            .bit_width = member->bit_width,
        };
        record.type = pack_string(packer, member->type);
        text_append_bytes(&packer->records, &record, sizeof record);
    }
}

static void packer_free(struct packer *packer)
{
    text_free(&packer->strings);
    text_free(&packer->records);
    arena_free(&packer->arena);
    address_map_free(&packer->offsets);
}

bool catalog_pack(const struct catalog *catalog, struct text *packed)
{
    CLEANUP(packer_free) struct packer packer = {0};
    for (size_t index = 0; index < catalog_struct_count(catalog); index++)
        pack_struct(&packer, catalog_struct_at(catalog, index));
    for (size_t index = 0; index < catalog_entry_count(catalog); index++) {
        const struct catalog_entry *entry = catalog_entry_at(catalog, index);
        struct packed_entry record = {pack_string(&packer, entry->name),
                                      pack_reference(entry->declaration)};
        text_append_bytes(&packer.records, &record, sizeof record);
    }
    struct packed_header header = {(uint32_t)packer.strings.length,
                                   (uint32_t)catalog_struct_count(catalog),
                                   (uint32_t)catalog_entry_count(catalog)};
    text_append_bytes(packed, &header, sizeof header);
    text_append_bytes(packed, text_string(&packer.strings), packer.strings.length);
    text_append_bytes(packed, text_string(&packer.records), packer.records.length);
    return text_check(&packer.strings) && text_check(&packer.records) && text_check(packed);
}

struct unpacker {
    struct catalog *catalog;
    const char *next;
    size_t left;
    const char *strings;
    size_t strings_size;
};

static bool fail_damaged(void)
{
    return fail(ERROR_CORRUPT, "a packed layout is damaged");
}

static bool take(struct unpacker *unpacker, void *record, size_t size)
{
    if (size > unpacker->left)
        return fail_damaged();
    memcpy(record, unpacker->next, size);
    unpacker->next += size;
    unpacker->left -= size;
    return true;
}

static bool unpack_string(const struct unpacker *unpacker, uint32_t offset, const char **string)
{
    if (offset >= unpacker->strings_size)
        return fail_damaged();
    *string = unpacker->strings + offset;
    return true;
}

static bool unpack_reference(const struct unpacker *unpacker, uint32_t reference,
                             const struct c_struct **declaration)
{
    if (reference > catalog_struct_count(unpacker->catalog))
        return fail_damaged();
    *declaration = reference ? catalog_struct_at(unpacker->catalog, reference - 1) : NULL;
    return true;
}

static bool unpack_member(struct unpacker *unpacker, struct c_member *member)
{
    struct packed_member record;
    if (!take(unpacker, &record, sizeof record))
        return false;
    *member = (struct c_member){
        .holds = record.holds,
        .offset = record.offset,
        .size = record.size,
        .element_size = record.element_size,
        .bit_shift = record.bit_shift,
        .bit_width = record.bit_width,
    };
    return unpack_string(unpacker, record.name, &member->name) &&
           unpack_string(unpacker, record.type, &member->type) &&
           unpack_reference(unpacker, record.nested, &member->nested);
}

static bool unpack_struct(struct unpacker *unpacker)
{
    struct packed_struct record;
    if (!take(unpacker, &record, sizeof record))
        return false;
    if (record.member_count > unpacker->left / sizeof(struct packed_member))
        return fail_damaged();
    struct c_member *members =
        arena_alloc(catalog_arena(unpacker->catalog), record.member_count, sizeof *members);
    if (!members)
        return false;
    for (size_t index = 0; index < record.member_count; index++)
        if (!unpack_member(unpacker, &members[index]))
            return false;
    struct c_struct declaration = {.size = record.size,
                                   .is_union = record.is_union != 0,
                                   .member_count = record.member_count,
                                   .members = members};
    return unpack_string(unpacker, record.name, &declaration.name) &&
           catalog_add_struct(unpacker->catalog, &declaration);
}

static bool unpack_entry(struct unpacker *unpacker)
{
    struct packed_entry record;
    struct catalog_entry entry;
    return take(unpacker, &record, sizeof record) &&
           unpack_string(unpacker, record.name, &entry.name) &&
           unpack_reference(unpacker, record.declaration, &entry.declaration) &&
           catalog_add_entry(unpacker->catalog, entry.name, entry.declaration);
}

static bool unpack(struct unpacker *unpacker)
{
    struct packed_header header;
    if (!take(unpacker, &header, sizeof header))
        return false;
    if (header.strings_size > unpacker->left)
        return fail_damaged();
    char *strings = arena_alloc(catalog_arena(unpacker->catalog), header.strings_size + 1UL, 1);
    if (!strings || !take(unpacker, strings, header.strings_size))
        return false;
    unpacker->strings = strings;
    unpacker->strings_size = header.strings_size;
    for (uint32_t index = 0; index < header.struct_count; index++)
        if (!unpack_struct(unpacker))
            return false;
    for (uint32_t index = 0; index < header.entry_count; index++)
        if (!unpack_entry(unpacker))
            return false;
    return !unpacker->left || fail_damaged();
}

struct catalog *catalog_unpack(const void *bytes, size_t size)
{
    struct unpacker unpacker = {.catalog = catalog_create(), .next = bytes, .left = size};
    if (unpacker.catalog && unpack(&unpacker))
        return unpacker.catalog;
    catalog_destroy(unpacker.catalog);
    return NULL;
}
