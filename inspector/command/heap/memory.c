#include "command/heap/commands.h"
#include "command/heap/rows.h"
#include "heap/heap_cache.h"
#include "report/units.h"

enum {
    PINNING_TYPES_SHOWN = 3,
    SMALL_WASTE = 8 << 20, /* any process has this much to spare */
};

static const struct column region_columns[] = {
    {"BYTES", "bytes", COLUMN_RIGHT, STYLE_PLAIN},
    {"", "share", COLUMN_RIGHT, STYLE_FAINT},
    {"WHERE", "name", 0, STYLE_NAME},
    {"", "meaning", COLUMN_SHRINKS, STYLE_FAINT},
    {0},
};

static const struct column class_columns[] = {
    {"BLOCK SIZE", "size", COLUMN_RIGHT, STYLE_NAME},
    {"POOLS", "pools", COLUMN_RIGHT, STYLE_PLAIN},
    {"IN USE", "used_blocks", COLUMN_RIGHT, STYLE_PLAIN},
    {"FREE", "free_blocks", COLUMN_RIGHT, STYLE_PLAIN},
    {0},
};

static const char *const allocator_names[] = {
    [ALLOCATOR_OBMALLOC] = "obmalloc",
    [ALLOCATOR_MIMALLOC] = "mimalloc",
    [ALLOCATOR_MALLOC] = "malloc",
};

struct part {
    const char *name;
    const char *meaning;
    uint64_t bytes;
};

static uint64_t less(uint64_t whole, uint64_t part)
{
    return whole - min_u64(whole, part);
}

static uint64_t other_blocks(const struct allocator_usage *sums)
{
    return less(sums->used, sums->objects + sums->spare);
}

static uint64_t free_bytes(const struct allocator_usage *sums)
{
    return sums->free_blocks + sums->free_pools;
}

static void report_regions(struct report *report, const struct heap *heap,
                           const struct memory_usage *account)
{
    const struct allocator_usage *small = &account->allocators[ALLOCATOR_OBMALLOC];
    const struct allocator_usage *pages = &account->allocators[ALLOCATOR_MIMALLOC];
    const struct allocator_usage *chunks = &account->allocators[ALLOCATOR_MALLOC];
    uint64_t headers = 0;
    for (const struct allocator_usage *sums = small; sums <= chunks; sums++)
        headers += less(sums->total, sums->used + free_bytes(sums));
    const struct part parts[] = {
        {"live objects", "with what they own", heap->bytes},
        {"free lists", "dead objects kept for reuse", small->spare + pages->spare + chunks->spare},
        {"other blocks in pools", "C data, and rounding",
         other_blocks(small) + other_blocks(pages)},
        {"free space in pools", "for blocks of one size", small->free_blocks + pages->free_blocks},
        {"free pools", "for any small object", small->free_pools + pages->free_pools},
        {"other malloc memory", "C libraries and extensions", other_blocks(chunks)},
        {"free malloc memory", "not given back", free_bytes(chunks)},
        {"allocator headers", "", headers},
        {"stacks", "as far as they are in use", account->stacks},
        {"files", "mapped, and mostly shared", account->files},
        {"other anonymous memory", "mapped, perhaps never touched", account->anonymous},
    };
    uint64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        total += parts[i].bytes;
    report_bytes(report, "bytes", (int64_t)total);
    report_begin_table(report, "regions", region_columns);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!report_begin_row(report))
            continue;
        report_string(report, "name", parts[i].name);
        report_bytes(report, "bytes", (int64_t)parts[i].bytes);
        report_cell(report, "share", "%s", units_share(parts[i].bytes, total).text);
        report_cell(report, "meaning", "%s", parts[i].meaning);
        report_end(report);
    }
    report_end(report);
}

static void report_allocators(struct report *report, const struct memory_usage *account)
{
    report_begin_record(report, "allocators");
    for (size_t i = 0; i < ALLOCATOR_COUNT; i++) {
        const struct allocator_usage *sums = &account->allocators[i];
        report_begin_record(report, allocator_names[i]);
        report_bytes(report, "bytes", (int64_t)sums->total);
        report_count(report, "blocks", (int64_t)sums->block_count);
        report_bytes(report, "used_bytes", (int64_t)sums->used);
        report_bytes(report, "free_block_bytes", (int64_t)sums->free_blocks);
        report_bytes(report, "free_pool_bytes", (int64_t)sums->free_pools);
        report_bytes(report, "object_bytes", (int64_t)sums->objects);
        report_end(report);
    }
    report_end(report);
}

static void report_size_classes(struct request *request, const struct memory_usage *account)
{
    struct report *report = request->report;
    bool is_shown = request_flag(request, "classes");
    if (is_shown)
        report_line_end(report);
    report_begin_table(report, "size_classes", is_shown ? class_columns : NULL);
    for (size_t i = 0; i < COUNT_OF(account->size_classes); i++) {
        const struct size_class *class = &account->size_classes[i];
        if (!class->pools || !report_begin_row(report))
            continue;
        report_count(report, "size", (int64_t)i * WORD);
        report_count(report, "pools", (int64_t) class->pools);
        report_count(report, "used_blocks", (int64_t) class->used_blocks);
        report_count(report, "free_blocks", (int64_t) class->free_blocks);
        report_end(report);
    }
    report_end(report);
}

static void report_arenas(struct request *request, const struct memory_usage *account)
{
    struct report *report = request->report;
    report_begin_record(report, "arenas");
    report_count(report, "count", (int64_t)account->arena_count);
    report_count(report, "pinned", (int64_t)account->pinned_count);
    report_bytes(report, "pinned_bytes", (int64_t)account->pinned_bytes);
    rows_list_tallies(request, "pinned_by", &account->pinning, SIZE_MAX);
    report_end(report);
    if (account->pinned_bytes < SMALL_WASTE)
        return;
    report_span(report, STYLE_PLAIN, "%s of %s %s (%s) are nearly empty, and pinned by ",
                units_count((int64_t)account->pinned_count).text,
                units_count((int64_t)account->arena_count).text,
                account->allocators[ALLOCATOR_OBMALLOC].total ? "arenas" : "pages",
                units_bytes((int64_t)account->pinned_bytes).text);
    SCOPED_TEXT(types);
    rows_append_tallies(&types, request->python, &account->pinning, PINNING_TYPES_SHOWN);
    report_line(report, STYLE_PLAIN, "%s.", text_string(&types));
}

static void report_verdict(struct report *report, const struct heap *heap,
                           const struct memory_usage *account)
{
    uint64_t unused = 0;
    uint64_t foreign = 0;
    for (size_t i = 0; i < ALLOCATOR_COUNT; i++) {
        const struct allocator_usage *sums = &account->allocators[i];
        /* mimalloc gives its free pages back, though they stay mapped. */
        unused += i == ALLOCATOR_MIMALLOC ? sums->free_blocks : free_bytes(sums);
        foreign += other_blocks(sums);
    }
    const char *verdict = "objects";
    const char *advice =
        "Most allocated memory is live objects: `obhead retained` shows who holds them.";
    if (unused > max_u64(max_u64(heap->bytes, foreign), SMALL_WASTE)) {
        verdict = "fragmentation";
        advice = "Most allocated memory is free but not given back: fragmentation, not a leak.";
    } else if (foreign > max_u64(heap->bytes, SMALL_WASTE)) {
        verdict = "c-memory";
        advice =
            "Most allocated memory belongs to no object: look at the C libraries and extensions.";
    }
    report_string(report, "mostly", verdict);
    report_line(report, STYLE_HEADING, "%s", advice);
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    const struct memory_usage *account = cached_memory_usage(request->heap_cache);
    if (!account)
        return false;
    const struct heap *heap = cached_heap(request->heap_cache);
    report_regions(report, heap, account);
    report_allocators(report, account);
    report_size_classes(request, account);
    rows_list_tallies(request, "free_lists", &account->spare, SIZE_MAX);
    report_line_end(report);
    report_verdict(report, heap, account);
    report_arenas(request, account);
    if (heap->malloc_is_unread)
        report_line(report, STYLE_WARNING,
                    "Its malloc could not be walked, so that memory counts as other anonymous.");
    return heap_report_damage(request, heap);
}

const struct command memory_command = {
    .name = "memory",
    .question = "Where is all of the process's memory, objects or not?",
    .help = "Divides the process's memory among live objects, the allocators' free space, other\n"
            "malloc memory, stacks and files, and says whether it looks like a leak of objects,\n"
            "a leak in C code, or fragmentation.",
    .examples = "obhead memory 4711\n"
                "obhead memory core.4711 --classes",
    .options = {{.name = "classes", .help = "add the small blocks' size classes"}},
    .needs = NEEDS_HEAP,
    .run = run,
};
