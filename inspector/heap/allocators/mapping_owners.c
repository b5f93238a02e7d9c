/*
 * No allocator's structs are read. Each keeps its root in the data of the binary that contains it,
 * and its records of all other memory in what that root leads to. In turn, a mapping goes to:
 *
 * 1. a library that exports malloc(), if its data points into the mapping;
 * 2. a library with an allocator of its own, if its data does;
 * 3. any other library whose data points to the mapping's first page, as mmap() would have;
 * 4. the allocator whose other mappings point into it.
 *
 * Within a step, the library with the most pointers wins.
 */
#include "heap/allocators/mapping_owners.h"

#include "target/modules/module.h"
#include "target/residency.h"

enum role {
    ROLE_MALLOC,
    ROLE_ALLOCATOR,
    ROLE_LIBRARY,
    ROLE_SYSTEM, /* glibc or the interpreter, whose small mappings merge with anyone's */
};

struct library {
    struct module *module;
    enum role role;
    const char *allocator;
    bool was_searched; /* for an allocator's text, which is slow in a large library */
};

/* The pointers from one library into one mapping. */
struct claim {
    size_t mapping;
    struct library *library;
    uint64_t count;
    bool reaches_first_page;
};

/* What the search knows of one mapping. */
struct candidate {
    bool is_wanted; /* it is touched and private, and has no owner yet */
    bool is_large;
    bool was_scanned;
    size_t latest_claim; /* an index plus 1 */
    const struct claim *best_claim;
    struct library *owner;
};

struct owner_search {
    const struct allocator_map *map;
    mapping_list *mappings;
    struct candidate *candidates; /* by mapping */
    struct address_map libraries; /* by the start of the module */
    struct arena arena;
    struct library *source; /* of the words that are being scanned */
    VECTOR(struct claim) claims;
};

static void search_free(struct owner_search *search)
{
    address_map_free(&search->libraries);
    arena_free(&search->arena);
    vector_free(&search->claims);
}

/* The first two start their messages so. A library may have both, and choose when it runs. */
static const char *allocator_in(struct module *module)
{
    struct binary *binary = module_binary(module);
    if (!binary)
        return NULL;
    bool has_mimalloc = binary_has_text(binary, "mimalloc: ");
    if (binary_has_text(binary, "<jemalloc>: "))
        return has_mimalloc ? "jemalloc or mimalloc" : "jemalloc";
    if (has_mimalloc)
        return "mimalloc";
    return binary_has_text(binary, "tcmalloc.cc") ? "tcmalloc" : NULL;
}

static bool exports(struct module *module, const char *name)
{
    address_t address = 0;
    return module_find_export(module, name, &address);
}

static enum role role_by_exports(struct module *module)
{
    if (exports(module, "gnu_get_libc_version") || exports(module, "_rtld_global"))
        return ROLE_SYSTEM;
    if (exports(module, "malloc"))
        return ROLE_MALLOC;
    return exports(module, "PyType_Type") ? ROLE_SYSTEM : ROLE_LIBRARY;
}

static void search_for_allocator(struct library *library)
{
    if (library->was_searched || library->role == ROLE_SYSTEM)
        return;
    library->was_searched = true;
    library->allocator = allocator_in(library->module);
    if (library->role == ROLE_MALLOC && !library->allocator)
        library->allocator = "malloc";
    else if (library->role == ROLE_LIBRARY && library->allocator)
        library->role = ROLE_ALLOCATOR;
}

static bool add_pointer(struct owner_search *search, size_t index, address_t pointer)
{
    struct candidate *candidate = &search->candidates[index];
    if (!candidate->latest_claim ||
        search->claims.items[candidate->latest_claim - 1].library != search->source) {
        if (!vector_push(&search->claims, (struct claim){index, search->source, 0, false}))
            return false;
        candidate->latest_claim = search->claims.count;
    }
    struct claim *claim = &search->claims.items[candidate->latest_claim - 1];
    claim->count++;
    claim->reaches_first_page |=
        pointer - search->mappings->items[index].start < SMALLEST_PAGE_SIZE;
    return true;
}

static bool scan_words(struct window stretch, void *context)
{
    struct owner_search *search = context;
    const mapping_list *mappings = search->mappings;
    address_t lowest = mappings->items[0].start;
    uint64_t reach = mappings->items[mappings->count - 1].end - lowest;
    for (uint64_t at = 0; at + WORD <= stretch.size; at += WORD) {
        address_t word = load_word(stretch.bytes + at);
        const struct mapping *mapping = word - lowest < reach ? mapping_at(mappings, word) : NULL;
        size_t index = mapping ? (size_t)(mapping - mappings->items) : 0;
        if (mapping && search->candidates[index].is_wanted && !add_pointer(search, index, word))
            return false;
    }
    return true;
}

static bool scan_library_data(struct window stretch, void *context)
{
    struct owner_search *search = context;
    struct module *module = target_module_at(search->map->extents.target, stretch.start);
    if (!module)
        return true;
    search->source = address_map_get(&search->libraries, module_start(module));
    if (!search->source) {
        if (!(search->source = arena_alloc(&search->arena, 1, sizeof *search->source)) ||
            !address_map_put(&search->libraries, module_start(module), search->source))
            return false;
        search->source->module = module;
    }
    return scan_words(stretch, search);
}

/* Gives each mapping without an owner to its strongest claim among those that `counts` accepts. */
static bool settle(struct owner_search *search, bool (*counts)(const struct claim *claim))
{
    bool has_settled = false;
    vector_for_each (claim, &search->claims) {
        struct candidate *candidate = &search->candidates[claim->mapping];
        if (candidate->is_wanted && counts(claim) &&
            (!candidate->best_claim || claim->count > candidate->best_claim->count))
            candidate->best_claim = claim;
    }
    vector_for_each (claim, &search->claims) {
        struct candidate *candidate = &search->candidates[claim->mapping];
        if (candidate->best_claim != claim)
            continue;
        *candidate = (struct candidate){.owner = claim->library};
        has_settled = true;
    }
    return has_settled;
}

static bool is_from_malloc(const struct claim *claim)
{
    return claim->library->role == ROLE_MALLOC;
}

static bool is_from_allocator(const struct claim *claim)
{
    search_for_allocator(claim->library);
    return claim->library->allocator != NULL;
}

static bool is_to_first_page(const struct claim *claim)
{
    return claim->library->role == ROLE_LIBRARY && claim->reaches_first_page;
}

static bool wants_a_large_one(const struct owner_search *search)
{
    for (size_t i = 0; i < search->mappings->count; i++)
        if (search->candidates[i].is_wanted && search->candidates[i].is_large)
            return true;
    return false;
}

static bool scan_allocators(struct owner_search *search)
{
    search->claims.count = 0;
    for (size_t i = 0; i < search->mappings->count; i++)
        search->candidates[i].latest_claim = 0;
    for (size_t i = 0; i < search->mappings->count; i++) {
        struct candidate *candidate = &search->candidates[i];
        const struct mapping *mapping = &search->mappings->items[i];
        if (!candidate->owner || candidate->was_scanned)
            continue;
        candidate->was_scanned = true;
        search->source = candidate->owner;
        search_for_allocator(search->source);
        if (search->source->allocator &&
            !extents_visit(&search->map->extents, mapping->start, mapping->end, scan_words, search))
            return false;
    }
    return true;
}

static bool follow_pointers(struct owner_search *search)
{
    if (!allocator_visit_statics(search->map->extents.target, search->map, scan_library_data,
                                 search))
        return false;
    vector_for_each (claim, &search->claims)
        claim->library->role = role_by_exports(claim->library->module);
    settle(search, is_from_malloc);
    settle(search, is_from_allocator);
    settle(search, is_to_first_page);
    for (bool has_settled = true; has_settled && wants_a_large_one(search);) {
        if (!scan_allocators(search))
            return false;
        has_settled = settle(search, is_from_allocator);
    }
    return true;
}

bool mappings_find_owners(const struct allocator_map *map, mapping_list *mappings)
{
    const struct residency *residency = target_residency(map->extents.target);
    CLEANUP(search_free) struct owner_search search = {.map = map, .mappings = mappings};
    if (!residency || !(search.candidates = arena_alloc(&search.arena, mappings->count + 1,
                                                        sizeof *search.candidates)))
        return false;
    for (size_t i = 0; i < mappings->count; i++) {
        const struct mapping *mapping = &mappings->items[i];
        uint64_t touched = residency_touched(residency, mapping->start, mapping->end);
        search.candidates[i].is_wanted =
            touched && !mapping->is_shared_memory && !mapping->is_reserve;
        search.candidates[i].is_large = touched >= LARGE_MAPPING;
    }
    if (wants_a_large_one(&search) && !follow_pointers(&search))
        return false;
    for (size_t i = 0; i < mappings->count; i++) {
        struct library *owner = search.candidates[i].owner;
        if (!owner)
            continue;
        search_for_allocator(owner);
        mappings->items[i].owner = owner->module;
        mappings->items[i].allocator = owner->allocator;
        mappings->items[i].exports_malloc = owner->role == ROLE_MALLOC;
    }
    return true;
}
