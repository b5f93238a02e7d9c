/* Reads the members of a DWARF struct, including bit-fields and nested structs. */
#include "layout/dwarf/struct_reader.h"

#include "layout/dwarf/c_type.h"
#include "layout/dwarf/search.h"

#include <string.h>

enum {
    /* The runtime's state holds thousands of members, in static objects that nothing reads. */
    LARGE_MEMBER = 1024,
};

/* Many members share a type, which is read once. */
struct known_type {
    struct c_type type;
    const char *spelling;
    const struct c_struct *nested;
};

typedef VECTOR(struct entry) entry_list;

static const char *keep(struct struct_reader *reader, const char *string)
{
    return arena_copy(catalog_arena(reader->catalog), string, strlen(string));
}

static struct known_type *lookup_type(struct struct_reader *reader, struct die die)
{
    uint64_t key = die.file ? die_key(die) : 0;
    struct known_type *known = address_map_get(&reader->types, key);
    if (known)
        return known;
    SCOPED_TEXT(spelling);
    known = arena_alloc(&reader->scratch, 1, sizeof *known);
    return known && c_type_describe(die, &known->type) && c_type_format(die, &spelling) &&
                   (known->spelling = text_keep(&spelling, catalog_arena(reader->catalog))) &&
                   address_map_put(&reader->types, key, known)
               ? known
               : NULL;
}

/* Places a bit-field in the aligned unit of its type if it fits, else in the bytes it covers. */
static void place_bit_field(struct c_member *member, const struct entry *entry, uint64_t outer_size)
{
    uint64_t unit = max_u64(member->size, 1);
    uint64_t offset = entry->bit_position / 8 / unit * unit;
    uint64_t end = (entry->bit_position + entry->bit_size + 7) / 8;
    if (end > offset + unit || offset + unit > outer_size) {
        offset = entry->bit_position / 8;
        unit = end - offset;
    }
    member->offset = (uint32_t)offset;
    member->size = (uint32_t)unit;
    member->bit_shift = (uint8_t)(entry->bit_position - 8 * offset);
    member->bit_width = (uint8_t)entry->bit_size;
}

static bool defer_pointer(struct struct_reader *reader, struct c_member *member, const char *tag)
{
    size_t position = 0;
    while (position < reader->undefined_tags.count &&
           strcmp(reader->undefined_tags.items[position], tag) != 0)
        position++;
    return (position < reader->undefined_tags.count || vector_push(&reader->undefined_tags, tag)) &&
           vector_push(&reader->undecided, (struct undecided_pointer){member, position});
}

static bool is_on_a_path(const char *paths, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = paths; (at = strstr(at, name)); at += length)
        if ((at == paths || strchr(" |.", at[-1])) && (at[length] == '.' || at[length] == '['))
            return true;
    return false;
}

static bool read_nested(struct struct_reader *reader, struct known_type *known,
                        struct c_member *member)
{
    const struct entry *inner = &known->type.inner;
    if (inner->is_declaration || (reader->paths && inner->byte_size > LARGE_MEMBER &&
                                  member->name[0] && !is_on_a_path(reader->paths, member->name)))
        return true;
    if (!known->nested)
        known->nested = struct_reader_read(reader, inner, known->type.name);
    member->nested = known->nested;
    return member->nested != NULL;
}

static bool fail_too_large(const struct entry *entry)
{
    return fail(ERROR_UNSUPPORTED, "'%s' in %s reaches past 4 GiB, which obhead cannot describe",
                entry->name, dwarf_file_sections(entry->die.file)->path);
}

static bool read_member(struct struct_reader *reader, const struct entry *entry,
                        uint64_t outer_size, struct c_member *member)
{
    struct known_type *known = lookup_type(reader, entry->type);
    if (!known)
        return false;
    const struct c_type *type = &known->type;
    if ((type->size | type->element_size | entry->bit_position / 8) > UINT32_MAX)
        return fail_too_large(entry);
    *member = (struct c_member){
        .name = keep(reader, entry->name),
        .type = known->spelling,
        .holds = type->holds,
        .offset = (uint32_t)(entry->bit_position / 8),
        .size = (uint32_t)type->size,
        .element_size = (uint32_t)type->element_size,
    };
    if (entry->bit_size)
        place_bit_field(member, entry, outer_size);
    return member->name && (!type->undefined || defer_pointer(reader, member, type->undefined)) &&
           (type->holds != C_STRUCT || read_nested(reader, known, member));
}

static enum step collect_member(void *context, const struct entry *entry)
{
    entry_list *members = context;
    if (entry->is_placed_at_run_time && entry->tag == DW_TAG_member) {
        error_set(ERROR_UNSUPPORTED, 0, "%s has DWARF 2; build it with -gdwarf-4 or later",
                  dwarf_file_sections(entry->die.file)->path);
        return STEP_FAILED;
    }
    /* C++'s static members and virtual bases have no place of their own in the struct. */
    if (entry->is_declaration || entry->is_placed_at_run_time)
        return STEP_ON;
    return vector_push(members, *entry) ? STEP_ON : STEP_FAILED;
}

static bool read_members(struct struct_reader *reader, const struct entry *definition,
                         struct c_struct *read)
{
    CLEANUP(vector_free) entry_list entries = {0};
    if (!die_visit_children(definition->die, tag_is_member, collect_member, &entries))
        return false;
    struct c_member *members =
        arena_alloc(catalog_arena(reader->catalog), entries.count, sizeof *members);
    if (!members)
        return false;
    read->members = members;
    vector_for_each (entry, &entries)
        if (!read_member(reader, entry, read->size, &members[read->member_count++]))
            return false;
    return true;
}

const struct c_struct *struct_reader_read(struct struct_reader *reader,
                                          const struct entry *definition, const char *name)
{
    struct c_struct read = {
        .name = keep(reader, name),
        .size = (uint32_t)definition->byte_size,
        .is_union = definition->tag == DW_TAG_union_type,
    };
    reader->depth++;
    bool is_read =
        read.name && (definition->byte_size <= UINT32_MAX || fail_too_large(definition)) &&
        (reader->depth <= CATALOG_MAX_NESTING ||
         fail(ERROR_CORRUPT, "struct '%s' nests more than %d levels", name, CATALOG_MAX_NESTING)) &&
        read_members(reader, definition, &read);
    reader->depth--;
    return is_read ? catalog_add_struct(reader->catalog, &read) : NULL;
}

static enum step decide_pointers(void *context, size_t position, const struct entry *definition)
{
    struct struct_reader *reader = context;
    bool is_object = false;
    if (!tag_is_struct(definition->tag))
        return STEP_ON;
    if (!c_type_is_object(definition, &is_object))
        return STEP_FAILED;
    vector_for_each (pointer, &reader->undecided)
        if (is_object && pointer->tag == position)
            pointer->member->holds = C_OBJECT;
    return STEP_DONE;
}

bool struct_reader_finish(struct struct_reader *reader)
{
    struct type_search search = {reader->undefined_tags.items, reader->undefined_tags.count,
                                 decide_pointers, reader};
    return !search.count || search_run(reader->units, &search);
}

void struct_reader_free(struct struct_reader *reader)
{
    arena_free(&reader->scratch);
    address_map_free(&reader->types);
    vector_free(&reader->undefined_tags);
    vector_free(&reader->undecided);
}
