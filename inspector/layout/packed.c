/* Converts a catalog to and from the binary form that the cache and the built-in layouts use. */
#include "layout/packed.h"

#include "base/error.h"
#include "layout/catalog.h"

#include <string.h>

/*
 * The counts of structs and of entries come first, then each struct followed by its members, then
 * the entries. A record is followed by its strings, each with a NUL. A reference to a struct is its
 * index plus one, so that 0 is none.
 */
struct packed_header {
    uint32_t struct_count;
    uint32_t entry_count;
};

struct packed_struct {
    uint32_t size;
    uint32_t is_union;
    uint32_t member_count;
};

struct packed_member {
    uint32_t offset;
    uint32_t size;
    uint32_t element_size;
    uint32_t nested;
    uint16_t holds;
    uint8_t bit_shift;
    uint8_t bit_width;
};

static void pack_string(struct text *out, const char *string)
{
    text_append_bytes(out, string, strlen(string) + 1);
}

static uint32_t pack_reference(const struct c_struct *declaration)
{
    return declaration ? (uint32_t)catalog_struct_index(declaration) + 1 : 0;
}

static void pack_struct(struct text *out, const struct c_struct *declaration)
{
    struct packed_struct packed = {declaration->size, declaration->is_union,
                                   (uint32_t)declaration->member_count};
    text_append_bytes(out, &packed, sizeof packed);
    pack_string(out, declaration->name);
    for (size_t index = 0; index < declaration->member_count; index++) {
        const struct c_member *member = &declaration->members[index];
        struct packed_member record = {
            .offset = member->offset,
            .size = member->size,
            .element_size = member->element_size,
            .nested = pack_reference(member->nested),
            .holds = member->holds,
            .bit_shift = member->bit_shift,
            .bit_width = member->bit_width,
        };
        text_append_bytes(out, &record, sizeof record);
        pack_string(out, member->name);
        pack_string(out, member->type);
    }
}

bool catalog_pack(const struct catalog *catalog, struct text *packed)
{
    struct packed_header header = {(uint32_t)catalog_struct_count(catalog),
                                   (uint32_t)catalog_entry_count(catalog)};
    text_append_bytes(packed, &header, sizeof header);
    for (size_t index = 0; index < header.struct_count; index++)
        pack_struct(packed, catalog_struct_at(catalog, index));
    for (size_t index = 0; index < header.entry_count; index++) {
        const struct catalog_entry *entry = catalog_entry_at(catalog, index);
        uint32_t reference = pack_reference(entry->declaration);
        text_append_bytes(packed, &reference, sizeof reference);
        pack_string(packed, entry->name);
    }
    return text_check(packed);
}

struct unpacker {
    struct catalog *catalog;
    const char *next; /* in a copy that the catalog owns, and that ends with a NUL */
    size_t left;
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

static bool take_string(struct unpacker *unpacker, const char **string)
{
    size_t size = strlen(unpacker->next) + 1;
    if (size > unpacker->left)
        return fail_damaged();
    *string = unpacker->next;
    unpacker->next += size;
    unpacker->left -= size;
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
    return take_string(unpacker, &member->name) && take_string(unpacker, &member->type) &&
           unpack_reference(unpacker, record.nested, &member->nested);
}

static bool unpack_struct(struct unpacker *unpacker)
{
    struct packed_struct record;
    const char *name = NULL;
    if (!take(unpacker, &record, sizeof record) || !take_string(unpacker, &name))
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
    struct c_struct declaration = {.name = name,
                                   .size = record.size,
                                   .is_union = record.is_union != 0,
                                   .member_count = record.member_count,
                                   .members = members};
    return catalog_add_struct(unpacker->catalog, &declaration) != NULL;
}

static bool unpack_entry(struct unpacker *unpacker)
{
    uint32_t reference = 0;
    struct catalog_entry entry;
    return take(unpacker, &reference, sizeof reference) && take_string(unpacker, &entry.name) &&
           unpack_reference(unpacker, reference, &entry.declaration) &&
           catalog_add_entry(unpacker->catalog, entry.name, entry.declaration);
}

static bool unpack(struct unpacker *unpacker)
{
    struct packed_header header;
    if (!take(unpacker, &header, sizeof header))
        return false;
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
    struct unpacker unpacker = {.catalog = catalog_create(), .left = size};
    if (unpacker.catalog &&
        (unpacker.next = arena_copy(catalog_arena(unpacker.catalog), bytes, size)) &&
        unpack(&unpacker))
        return unpacker.catalog;
    catalog_destroy(unpacker.catalog);
    return NULL;
}
