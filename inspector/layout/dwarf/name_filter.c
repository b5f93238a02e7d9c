/* Scans the raw bytes of a DWARF unit for references to the wanted names. */
#include "layout/dwarf/name_filter.h"

#include "base/address_map.h"
#include "base/arena.h"
#include "base/error.h"

#include <string.h>

enum {
    WORD = sizeof(uint32_t),
    PREFILTER_BITS = 15, /* small enough to stay in the processor's first cache */
};

/* A list of the names that a four-byte word may refer to. */
struct candidate {
    size_t position;
    const struct candidate *next;
};

struct name_filter {
    struct arena arena;
    const char *const *names;
    size_t count;
    const struct section *info;
    struct address_map candidates;
    bool prefilter[1 << PREFILTER_BITS];
};

static uint32_t word_at(const void *bytes)
{
    uint32_t word = 0;
    memcpy(&word, bytes, WORD);
    return word;
}

static size_t prefilter_slot(uint32_t word)
{
    return word * UINT32_C(0x9e3779b1) >> (32 - PREFILTER_BITS);
}

static bool add_candidate(struct arena *arena, struct address_map *map, uint32_t word,
                          size_t position)
{
    struct candidate *candidate = arena_alloc(arena, 1, sizeof *candidate);
    if (!candidate)
        return false;
    *candidate = (struct candidate){position, address_map_get(map, word)};
    return address_map_put(map, word, candidate);
}

static bool add_word(struct name_filter *filter, uint32_t word, size_t position)
{
    filter->prefilter[prefilter_slot(word)] = true;
    return add_candidate(&filter->arena, &filter->candidates, word, position);
}

/* Linkers store a name within a longer one that ends with it, so strings are matched by ending. */
static bool add_offsets(struct name_filter *filter, const struct section *strings)
{
    CLEANUP(address_map_free) struct address_map endings = {0};
    for (size_t position = 0; position < filter->count; position++) {
        const char *name = filter->names[position];
        if (!add_word(filter, word_at(name), position) ||
            !add_candidate(&filter->arena, &endings, word_at(name + strlen(name) + 1 - WORD),
                           position))
            return false;
    }
    const uint8_t *start = strings->bytes;
    for (const uint8_t *end = start; (end = memchr(end, 0, start + strings->size - end));) {
        size_t offset = (size_t)(++end - start);
        const struct candidate *candidate =
            offset >= WORD ? address_map_get(&endings, word_at(end - WORD)) : NULL;
        for (; candidate; candidate = candidate->next) {
            const char *name = filter->names[candidate->position];
            size_t size = strlen(name) + 1;
            if (size <= offset && memcmp(end - size, name, size) == 0 &&
                !add_word(filter, (uint32_t)(offset - size), candidate->position))
                return false;
        }
    }
    return true;
}

bool name_filter_suits(const struct dwarf_file *file, const char *const *names, size_t count)
{
    for (size_t position = 0; position < count; position++)
        if (strlen(names[position]) + 1 < WORD)
            return false;
    const struct debug_sections *sections = dwarf_file_sections(file);
    const struct debug_section *strings = debug_section_named(sections, ".debug_str");
    return strings && strings->content.size && debug_section_named(sections, ".debug_info") &&
           !debug_section_named(sections, ".debug_str_offsets") && !dwarf_file_has_shared(file);
}

struct name_filter *name_filter_create(const struct dwarf_file *file, const char *const *names,
                                       size_t count)
{
    const struct debug_sections *sections = dwarf_file_sections(file);
    struct debug_section *info = debug_section_named(sections, ".debug_info");
    struct debug_section *strings = debug_section_named(sections, ".debug_str");
    struct name_filter *filter = allocate_zeroed(sizeof *filter);
    if (!filter)
        return NULL;
    filter->names = names;
    filter->count = count;
    filter->info = &info->content;
    if (debug_section_read(sections, info) && debug_section_read(sections, strings) &&
        add_offsets(filter, &strings->content))
        return filter;
    name_filter_destroy(filter);
    return NULL;
}

void name_filter_destroy(struct name_filter *filter)
{
    if (!filter)
        return;
    address_map_free(&filter->candidates);
    arena_free(&filter->arena);
    free(filter);
}

static bool add_mentions(const struct name_filter *filter, uint64_t offset, const bool *is_settled,
                         struct mentions *mentions)
{
    const struct candidate *candidate =
        address_map_get(&filter->candidates, word_at(filter->info->bytes + offset));
    for (; candidate; candidate = candidate->next) {
        if (is_settled[candidate->position])
            continue;
        mentions->of_name[candidate->position] = true;
        if (!vector_push(&mentions->offsets, offset))
            return false;
    }
    return true;
}

bool name_filter_scan(const struct name_filter *filter, const struct unit *unit,
                      const bool *is_settled, struct mentions *mentions)
{
    memset(mentions->of_name, false, filter->count);
    mentions->offsets.count = 0;
    const uint8_t *bytes = filter->info->bytes;
    uint64_t end = min_u64(unit->end, filter->info->size);
#pragma GCC unroll 8
    for (uint64_t after = unit->start + WORD; after <= end; after++)
        if (__builtin_expect(filter->prefilter[prefilter_slot(word_at(bytes + after - WORD))],
                             false) &&
            !add_mentions(filter, after - WORD, is_settled, mentions))
            return false;
    return true;
}
