/* The `memory` command: shows where all of a process's memory is. */
#include "command/digest.h"
#include "command/heap/native_rows.h"
#include "command/heap/region_report.h"
#include "command/heap/rows.h"
#include "heap/native/tally.h"

enum {
    SUMMARY_NAMES =
        5, /* the most rows of native memory in a summary, each with a hundredth of all */
    SMALLEST_SUMMARY_SHARE = 100,
};

#include <stdio.h>

static const struct column class_columns[] = {
    {"BLOCK SIZE", "size", COLUMN_RIGHT, STYLE_NAME},
    {"POOLS", "pools", COLUMN_RIGHT, STYLE_PLAIN},
    {"IN USE", "used_blocks", COLUMN_RIGHT, STYLE_PLAIN},
    {"FREE", "free_blocks", COLUMN_RIGHT, STYLE_PLAIN},
    {0},
};

static const struct column stack_columns[] = {
    {"THREAD", "thread", COLUMN_RIGHT, STYLE_NAME},
    {"RESIDENT", "resident", COLUMN_RIGHT | COLUMN_OPTIONAL, STYLE_PLAIN},
    {"USED", "bytes", COLUMN_RIGHT, STYLE_PLAIN},
    {"MAPPED", "mapped", COLUMN_RIGHT, STYLE_FAINT},
    {0},
};

static const char *const allocator_names[] = {
    [ALLOCATOR_OBMALLOC] = "obmalloc",
    [ALLOCATOR_MIMALLOC] = "mimalloc",
    [ALLOCATOR_MALLOC] = "malloc",
};

static const struct {
    const char *name;
    const char *advice;
} verdicts[CAUSE_COUNT] = {
    [CAUSE_UNKNOWN] = {NULL, "No single cause has most of the {_kind} memory."},
    [CAUSE_OBJECTS] = {"objects", "Most {_kind} memory is live objects and what they hold: "
                                  "`obhead retained` shows who keeps them."},
    [CAUSE_FRAGMENTATION] = {"fragmentation", "Most {_kind} memory is free but not given back: "
                                              "fragmentation, not a leak."},
    [CAUSE_C_MEMORY] = {"c-memory",
                        "Most {_kind} memory {library?belongs to {library:base}|belongs to no "
                        "object: `obhead retained` shows the libraries and leaks in C}."},
    [CAUSE_MAPPINGS] = {"mappings", "Most {_kind} memory is in mappings that no allocator, "
                                    "library or object is known to own."},
    [CAUSE_FILES] = {"files", "Most {_kind} memory is libraries and other mapped files."},
    [CAUSE_STACKS] = {"stacks", "Most {_kind} memory is the stacks of threads."},
};

static void report_verdict(struct report *report, const struct memory_regions *regions)
{
    const char *library = regions->chief ? regions->chief->library : NULL;
    const char *advice = verdicts[regions->verdict].advice;
    if (regions->has_doubtful_zeros)
        advice = "The cause depends on whether long runs of zeros were ever written, which this "
                 "target does not tell; `obhead snapshot` records that.";
    else if (library && regions->verdict == CAUSE_UNKNOWN)
        advice = "Most {_kind} memory is in the malloc of {library:base}, whose free blocks cannot "
                 "be told from those in use.";
    report_string(report, "mostly", verdicts[regions->verdict].name);
    report_string(report, "library", library);
    report_string(report, "_kind",
                  regions->residency->source == RESIDENCY_MEASURED ? "resident" : "touched");
    report_paragraph(report);
    report_sentence(report, STYLE_HEADING, advice);
}

static bool report_native(struct report *report, const struct memory_regions *regions)
{
    CLEANUP(vector_free) tally_list tallies = {0};
    uint64_t total = footprint_touched(regions->total);
    if (!regions->native) {
        report_null(report, "native");
        return true;
    }
    if (!native_tally_all(regions->native, NATIVE_BY_NAME, &tallies))
        return false;
    while (report_is_summary(report) && tallies.count &&
           (tallies.count > SUMMARY_NAMES ||
            (uint64_t)tallies.items[tallies.count - 1].bytes < total / SMALLEST_SUMMARY_SHARE))
        tallies.count--;
    native_rows_report_names(report, "native", regions->native, &tallies, total);
    return true;
}

static void report_stacks(struct request *request, const struct memory_usage *usage)
{
    struct report *report = request->report;
    report_paragraph(report);
    report_each_row (report, "stacks", request_flag(request, "stacks") ? stack_columns : NULL,
                     stack, &usage->stacks) {
        report_integer_or_null(report, "thread", stack->thread, stack->thread);
        report_bytes(report, "bytes", (int64_t)stack_used_bytes(usage->residency, stack));
        report_bytes(report, "mapped", (int64_t)(stack->end - stack->start));
        region_report_pages(report, usage->residency,
                            residency_footprint(usage->residency, stack->start, stack->end));
    }
}

static void report_allocators(struct report *report, const struct memory_usage *usage)
{
    report_record (report, "allocators")
        for (size_t i = 0; i < ALLOCATOR_COUNT; i++) {
            const struct allocator_usage *sums = &usage->allocators[i];
            report_record (report, allocator_names[i]) {
                report_bytes(report, "bytes", (int64_t)footprint_size(sums->total));
                report_count(report, "blocks", (int64_t)sums->block_count);
                report_bytes(report, "used_bytes", (int64_t)footprint_size(sums->used));
                report_bytes(report, "free_block_bytes",
                             (int64_t)footprint_size(sums->free_blocks));
                report_bytes(report, "free_pool_bytes", (int64_t)footprint_size(sums->free_pools));
                report_bytes(report, "object_bytes", (int64_t)footprint_size(sums->objects));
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
                      footprint_size(usage->allocators[ALLOCATOR_OBMALLOC].total) ? "arenas"
                                                                                  : "pages");
        if (is_pinned)
            report_sentence(report, STYLE_PLAIN,
                            "{pinned} of {count} {_unit} ({pinned_bytes}) are nearly empty, and "
                            "pinned by " TALLIES("pinned_by") ".");
    }
}

static void fill_digest(struct process_digest *digest, const struct memory_regions *regions)
{
    const char *cause = verdicts[regions->verdict].name;
    digest->has_sizes = regions->residency->source == RESIDENCY_MEASURED;
    digest->footprint = regions->total;
    digest->proportional = regions->residency->proportional;
    digest->likeness = digest->has_sizes ? 1 + regions->verdict : 0;
    if (cause)
        snprintf(digest->summary, sizeof digest->summary, "mostly %s", cause);
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    CLEANUP(memory_regions_free) struct memory_regions regions = {0};
    if (!memory_regions_find(request->heap_cache, &regions))
        return false;
    const struct memory_usage *usage = cached_memory_usage(request->heap_cache);
    const struct heap *heap = cached_heap(request->heap_cache);
    if (request->digest)
        fill_digest(request->digest, &regions);
    region_report_all(report, &regions);
    if (!report_native(report, &regions))
        return false;
    report_allocators(report, usage);
    report_size_classes(request, usage);
    report_stacks(request, usage);
    rows_list_tallies(request, "free_lists", &usage->spare, SIZE_MAX);
    report_verdict(report, &regions);
    report_arenas(request, usage, regions.is_pinned);
    if (regions.malloc_is_unread && !regions.has_other_malloc)
        report_sentence(
            report, STYLE_WARNING,
            "The process's malloc could not be walked, so that memory counts as other anonymous.");
    return heap_report_damage(request, heap);
}

const struct command memory_command = {
    .name = "memory",
    .question = "Where is all of the process's memory, objects or not?",
    .help = "Divides the process's resident size among live objects, the allocators' free space,\n"
            "native memory, each library's own allocator, stacks and files. If one cause has most\n"
            "of it, names that cause: a leak of objects, a leak in C code, or fragmentation.",
    .examples = "obhead memory 4711\n"
                "obhead memory core.4711 --classes",
    .options = {{.name = "classes", .help = "add the small blocks' size classes"},
                {.name = "stacks", .help = "add the stack of each thread"},
                CHILDREN_OPTION,
                {.name = "all", .help = "with --children, do not group processes that are alike"}},
    .needs = NEEDS_HEAP,
    .run = run,
};
