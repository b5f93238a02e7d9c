/* The `memory` command: shows where all of a process's memory is. */
#include "command/heap/rows.h"
#include "heap/heap_cache.h"
#include "heap/memory_regions.h"
#include "report/units.h"

static const struct column region_columns[] = {
    {"BYTES", "bytes", COLUMN_RIGHT, STYLE_PLAIN},
    {"", "_share", COLUMN_RIGHT, STYLE_FAINT},
    {"WHERE", "name", 0, STYLE_NAME},
    {"", "_meaning", COLUMN_SHRINKS, STYLE_FAINT},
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

static const char *const verdict_names[] = {
    [MOSTLY_OBJECTS] = "objects",
    [MOSTLY_FRAGMENTATION] = "fragmentation",
    [MOSTLY_C_MEMORY] = "c-memory",
};

static const char advice[] =
    "Most allocated memory {mostly=objects?is live objects: `obhead retained` shows who holds them}"
    "{mostly=fragmentation?is free but not given back: fragmentation, not a leak}"
    "{mostly=c-memory?belongs to no object: look at the C libraries and extensions}.";

static void report_regions(struct report *report, const struct memory_regions *regions)
{
    report_bytes(report, "bytes", (int64_t)regions->bytes);
    report_table (report, "regions", region_columns)
        for (size_t i = 0; i < MEMORY_REGION_COUNT; i++) {
            const struct memory_region *region = &regions->all[i];
            report_row (report) {
                report_string(report, "name", region->name);
                report_bytes(report, "bytes", (int64_t)region->bytes);
                report_string(report, "_share", units_share(region->bytes, regions->bytes).text);
                report_string(report, "_meaning", region->meaning);
            }
        }
}

static void report_allocators(struct report *report, const struct memory_usage *usage)
{
    report_record (report, "allocators")
        for (size_t i = 0; i < ALLOCATOR_COUNT; i++) {
            const struct allocator_usage *sums = &usage->allocators[i];
            report_record (report, allocator_names[i]) {
                report_bytes(report, "bytes", (int64_t)sums->total);
                report_count(report, "blocks", (int64_t)sums->block_count);
                report_bytes(report, "used_bytes", (int64_t)sums->used);
                report_bytes(report, "free_block_bytes", (int64_t)sums->free_blocks);
                report_bytes(report, "free_pool_bytes", (int64_t)sums->free_pools);
                report_bytes(report, "object_bytes", (int64_t)sums->objects);
            }
        }
}

static void report_size_classes(struct request *request, const struct memory_usage *usage)
{
    struct report *report = request->report;
    report_paragraph(report);
    report_table (report, "size_classes", request_flag(request, "classes") ? class_columns : NULL)
        for (size_t i = 0; i < COUNT_OF(usage->size_classes); i++) {
            const struct size_class *class = &usage->size_classes[i];
            report_row_if (report, class->pools) {
                report_count(report, "size", (int64_t)i * WORD);
                report_count(report, "pools", (int64_t) class->pools);
                report_count(report, "used_blocks", (int64_t) class->used_blocks);
                report_count(report, "free_blocks", (int64_t) class->free_blocks);
            }
        }
}

static void report_arenas(struct request *request, const struct memory_usage *usage, bool is_pinned)
{
    struct report *report = request->report;
    report_record (report, "arenas") {
        report_count(report, "count", (int64_t)usage->arena_count);
        report_count(report, "pinned", (int64_t)usage->pinned_count);
        report_bytes(report, "pinned_bytes", (int64_t)usage->pinned_bytes);
        rows_list_tallies(request, "pinned_by", &usage->pinning, SIZE_MAX);
        report_string(report, "_unit",
                      usage->allocators[ALLOCATOR_OBMALLOC].total ? "arenas" : "pages");
        if (is_pinned)
            report_sentence(report, STYLE_PLAIN,
                            "{pinned} of {count} {_unit} ({pinned_bytes}) are nearly empty, and "
                            "pinned by " TALLIES("pinned_by") ".");
    }
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    const struct memory_usage *usage = cached_memory_usage(request->heap_cache);
    if (!usage)
        return false;
    const struct heap *heap = cached_heap(request->heap_cache);
    struct memory_regions regions = memory_regions_of(heap, usage);
    report_regions(report, &regions);
    report_allocators(report, usage);
    report_size_classes(request, usage);
    rows_list_tallies(request, "free_lists", &usage->spare, SIZE_MAX);
    report_string(report, "mostly", verdict_names[regions.verdict]);
    report_paragraph(report);
    report_sentence(report, STYLE_HEADING, advice);
    report_arenas(request, usage, regions.is_pinned);
    if (heap->malloc_is_unread)
        report_sentence(
            report, STYLE_WARNING,
            "The process's malloc could not be walked, so that memory counts as other anonymous.");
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
