#include "heap/native/mapped_blocks.h"

#include "heap/allocators/allocators.h"
#include "heap/allocators/mapping_owners.h"
#include "heap/native/block_list.h"
#include "heap/native/pointer_scan.h"
#include "heap/size.h"

enum {
    MOST_STALE_WORDS = 8 /* that may point into whole pages by chance */
};

/* The evidence for a candidate's size, the best first. */
enum evidence {
    KNOWN_CLASS,
    ADJACENT_LENGTH,
    NO_LENGTH,
};

struct candidate {
    address_t start;
    uint64_t size;
    enum evidence evidence;
    object_id holder;
};

typedef VECTOR(struct candidate) candidate_list;

static uint64_t word_at(const struct native *native, address_t location)
{
    const uint8_t *bytes = extents_peek(&native->heap->map.extents, location, WORD);
    return bytes ? load_word(bytes) : 0;
}

/* Smaller numbers than a page are too common to be evidence. Returns 0 without a length. */
static uint64_t find_length(const struct native *native, const struct native_pointer *pointer,
                            uint64_t room)
{
    static const int neighbours[] = {1, -1, 2};
    const struct native_block *holder =
        native_is_block(native, pointer->holder) ? native_block(native, pointer->holder) : NULL;
    for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
        address_t location = pointer->location + (uint64_t)neighbours[i] * WORD;
        uint64_t length = word_at(native, location);
        if (length >= SMALLEST_PAGE_SIZE && length <= room &&
            (!holder || location - holder->start < holder->size))
            return length;
    }
    return 0;
}

/* A library's variables describe whole arenas, which `memory` names. So they give no candidates. */
static bool list_candidates(const struct native *native, const mapping_list *mappings,
                            const data_buffer_list *buffers, candidate_list *candidates)
{
    vector_for_each (buffer, buffers) {
        const struct mapping *mapping = mapping_at(mappings, buffer->start);
        if (mapping && buffer->size <= mapping->end - buffer->start &&
            !vector_push(candidates,
                         (struct candidate){buffer->start, buffer->size, KNOWN_CLASS, NO_OBJECT}))
            return false;
    }
    vector_for_each (pointer, &native->pointers) {
        if (pointer->target || !pointer->holder || pointer->is_among_stale)
            continue;
        address_t start = word_at(native, pointer->location);
        const struct mapping *mapping = mapping_at(mappings, start);
        uint64_t size = mapping && start % BLOCK_ALIGNMENT == 0
                            ? find_length(native, pointer, mapping->end - start)
                            : 0;
        struct candidate candidate = {start, size, size ? ADJACENT_LENGTH : NO_LENGTH,
                                      pointer->holder};
        if (mapping && !vector_push(candidates, candidate))
            return false;
    }
    return true;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *first = left;
    const struct candidate *second = right;
    if (first->start != second->start)
        return compare_u64(first->start, second->start);
    return first->evidence != second->evidence ? compare_u64(first->evidence, second->evidence)
                                               : compare_u64(second->size, first->size);
}

/* A guessed length ends where a known buffer starts, or another guess that reaches further. */
static address_t end_of_guess(const struct candidate *candidate, const struct candidate *last)
{
    address_t end = candidate->start + candidate->size;
    for (const struct candidate *next = candidate + 1; next <= last && next->start < end; next++) {
        if (next->evidence == KNOWN_CLASS || next->start + next->size > end)
            return next->start;
    }
    return end;
}

/* What mmap() returned starts a page, and ends where the next such pointer points. Memory that
 * many other holders point into is an arena, and is not given to one of them. */
static address_t end_of_pages(const struct candidate *candidate, const struct candidate *last,
                              const struct mapping *mapping)
{
    unsigned others = 0;
    for (const struct candidate *next = candidate + 1; next <= last && next->start < mapping->end;
         next++) {
        if (next->start == candidate->start)
            continue;
        if (next->start % SMALLEST_PAGE_SIZE == 0)
            return next->start;
        if (next->holder != candidate->holder && ++others > MOST_STALE_WORDS)
            return candidate->start;
    }
    return mapping->end;
}

static bool add_block(struct native *native, const struct candidate *candidate, address_t end)
{
    uint64_t size = end - candidate->start;
    struct native_block block = {.start = candidate->start,
                                 .size = size,
                                 .bytes = touched_bytes(native->residency, candidate->start, size)};
    return !size || block_list_is_python_memory(native->heap, block.start, size) ||
           vector_push(&native->blocks, block);
}

/* A candidate that starts inside an earlier block is a view of it. */
static bool choose(struct native *native, mapping_list *mappings, const candidate_list *candidates)
{
    bool has_owners = false;
    address_t covered = 0;
    vector_for_each (candidate, candidates) {
        const struct candidate *last = candidates->items + candidates->count - 1;
        address_t end = candidate->start + candidate->size;
        if (candidate->start < covered)
            continue;
        if (candidate->evidence == ADJACENT_LENGTH) {
            end = end_of_guess(candidate, last);
        } else if (candidate->evidence == NO_LENGTH && candidate->start % SMALLEST_PAGE_SIZE == 0) {
            if (!has_owners && !(has_owners = mappings_find_owners(&native->heap->map, mappings)))
                return false;
            const struct mapping *mapping = mapping_at(mappings, candidate->start);
            end = mapping && !mapping->allocator && !mapping->is_reserve
                      ? end_of_pages(candidate, last, mapping)
                      : end;
        }
        if (!add_block(native, candidate, end))
            return false;
        covered = max_u64(end, candidate->start + 1);
    }
    return true;
}

bool mapped_blocks_add(struct native *native, mapping_list *mappings,
                       const data_buffer_list *buffers)
{
    CLEANUP(vector_free) candidate_list candidates = {0};
    if (!list_candidates(native, mappings, buffers, &candidates))
        return false;
    vector_sort(&candidates, compare_candidates);
    if (!choose(native, mappings, &candidates))
        return false;
    vector_for_each (pointer, &native->pointers) {
        const struct native_block *block =
            pointer->target
                ? NULL
                : pointer_scan_resolve(native, word_at(native, pointer->location), &pointer->depth);
        if (block)
            pointer->target = native_id(native, block);
    }
    return true;
}
