#include "command/diagnosis/memory_problems.h"

#include "heap/holders/repeats.h"
#include "heap/native/tally.h"
#include "heap/waste/waste.h"
#include "report/units.h"
#include "target/residency.h"

/* Memory is worth a finding if it is a quarter of the process, or a tenth of a large one. */
enum {
    LEAST_BYTES = 16 << 20,
    LEAST_SHARE = 4,
    LARGE_BYTES = 64 << 20,
    LEAST_SHARE_IF_LARGE = 10,

    /* Importing a package such as torch takes this much, in objects and in C alike. */
    IMPORT_BYTES = 128 << 20,

    MOST_HOLDERS = 3,
    MOST_PARTS = 3,
    SMALLEST_PART = 20, /* of a finding's bytes */
};

static uint64_t total_of(const struct memory_regions *regions)
{
    return footprint_touched(regions->total);
}

static uint64_t least_of(const struct memory_regions *regions)
{
    uint64_t total = total_of(regions);
    return max_u64(LEAST_BYTES, min_u64(total / LEAST_SHARE,
                                        max_u64(total / LEAST_SHARE_IF_LARGE, LARGE_BYTES)));
}

static struct problem *add_bytes(struct problem_list *list, enum problem_kind kind, uint64_t bytes,
                                 const struct memory_regions *regions)
{
    uint64_t total = max_u64(total_of(regions), bytes);
    struct problem *problem = problem_add(list, kind, "%s (%" PRIu64 "%%) ",
                                          units_bytes((int64_t)bytes).text, bytes * 100 / total);
    if (problem)
        problem->bytes = bytes;
    return problem;
}

static bool is_worth_naming(const tally_list *tallies, size_t index, uint64_t whole)
{
    return index < min_u64(tallies->count, MOST_PARTS) &&
           (uint64_t)tallies->items[index].bytes >= whole / SMALLEST_PART;
}

static void add_types(struct problem *problem, struct python *python, const char *lead,
                      const tally_list *types, uint64_t bytes)
{
    SCOPED_TEXT(line);
    size_t i = 0;
    for (; is_worth_naming(types, i, i ? bytes : 0); i++)
        text_printf(&line, "%s%s %s", i ? ", " : lead, units_count(types->items[i].count).text,
                    tally_name(python, &types->items[i]));
    if (i)
        problem_add_evidence(problem, "%s object%s", line.bytes,
                             types->items[i - 1].count == 1 ? "" : "s");
}

static void add_native(struct problem *problem, const struct native *native,
                       const tally_list *tallies)
{
    for (size_t i = 0; is_worth_naming(tallies, i, problem->bytes); i++) {
        const struct tally *tally = &tallies->items[i];
        problem_add_evidence(problem, "%s in %s native block%s: %s", units_bytes(tally->bytes).text,
                             units_count(tally->count).text, tally->count == 1 ? "" : "s",
                             native_tally_name(native, tally)->text);
    }
}

static void add_contents(struct problem *problem, const struct graph *graph,
                         const struct group_total *total)
{
    add_types(problem, graph->heap->python, "", &total->types, total->bytes - total->native_bytes);
    add_native(problem, graph->native, &total->native);
    if (total->inferred_bytes > total->bytes / 2)
        problem_add_evidence(problem, "Most of it is reached by pointers in C data, so this is "
                                      "inferred.");
}

static bool add_holder(struct problem_list *list, const struct ranking *ranking,
                       const struct holder *holder, const struct memory_regions *regions)
{
    CLEANUP(route_free) struct route route = {0};
    SCOPED_TEXT(operand);
    const struct graph *graph = ranking->shortest.graph;
    struct problem *problem = add_bytes(list, PROBLEM_LARGE_HOLDER, holder->bytes, regions);
    if (!problem || (holder->id && !route_make(&ranking->shortest, holder->id, &route)))
        return false;
    text_append(&problem->summary, !holder->id         ? "is kept alive by several holders"
                                   : holder->is_shared ? "is shared among the parts of "
                                                       : "is held by ");
    add_contents(problem, graph,
                 &(struct group_total){holder->bytes, holder->inferred_bytes, holder->native_bytes,
                                       holder->count, holder->types, holder->native});
    if (holder->id) {
        problem->has_address = true;
        problem->address = graph_address(graph, holder->id);
        route_append_folded(&route, &problem->summary);
        route_append_operand(&route, &operand);
    }
    /* The rest of a path has keys and indexes, which differ between runs. */
    if (holder->types.count)
        text_printf(&problem->signature, " of %s",
                    tally_name(graph->heap->python, holder->types.items));
    if (holder->is_shared && holder->types.count)
        PROBLEM_NEXT(list, problem, "why", "--type",
                     tally_name(graph->heap->python, holder->types.items));
    else
        PROBLEM_NEXT(list, problem, "retained", operand.bytes);
    return true;
}

static bool add_group(struct problem_list *list, const struct graph *graph,
                      const struct node_group *group, const struct memory_regions *regions)
{
    static const char *const kinds[] = {[GROUP_TYPE] = "type",
                                        [GROUP_MODULE] = "module",
                                        [GROUP_TASK] = "task",
                                        [GROUP_SITE] = "site"};
    struct problem *problem = add_bytes(list, PROBLEM_LARGE_HOLDER, group->retained.bytes, regions);
    if (!problem)
        return false;
    text_append(&problem->summary, group->kind == GROUP_GARBAGE ? "is " : "is held by ");
    if (group->kind == GROUP_TYPE || group->kind == GROUP_TASK)
        text_printf(&problem->summary, "%s %s%s %s ", units_count((int64_t)group->count).text,
                    group->member, group->count == 1 ? "" : "s",
                    group->kind == GROUP_TYPE ? "of" : "in");
    text_printf(&problem->summary, "%s%s", group->kind == GROUP_MODULE ? "module " : "",
                group->name);
    text_printf(&problem->signature, " %s", group->name);
    add_contents(problem, graph, &group->retained);
    if (group->kind == GROUP_GARBAGE)
        PROBLEM_NEXT(list, problem, "retained");
    else
        PROBLEM_NEXT(list, problem, "retained", "--by", kinds[group->kind]);
    return true;
}

static uint64_t bytes_with_cause(const struct memory_regions *regions, enum memory_cause cause)
{
    uint64_t bytes = 0;
    vector_for_each (region, &regions->all) {
        uint64_t all = footprint_touched(region->footprint);
        uint64_t held = min_u64(footprint_touched(region->held), all);
        bytes += (cause == CAUSE_OBJECTS ? held : 0) + (region->cause == cause ? all - held : 0);
    }
    return bytes;
}

/* Dividing the memory takes a pass over all objects, and finds nothing if they have nearly all. */
bool memory_problems_measure(struct heap_cache *cache, struct memory_regions *regions)
{
    const struct heap *heap = cached_heap(cache);
    const struct residency *residency = target_residency(heap->python->target);
    if (!residency)
        return false;
    struct footprint total = residency_footprint(residency, 0, UINT64_MAX);
    uint64_t touched = footprint_touched(total);
    uint64_t enough = touched - min_u64(touched / 2, IMPORT_BYTES);
    if (residency->source == RESIDENCY_FROM_ZEROS || heap->bytes <= max_u64(enough, IMPORT_BYTES))
        return memory_regions_find(cache, regions);
    const struct retention *retention = cached_retention(cache);
    if (!retention || retention_of_objects(retention) <= enough)
        return retention && memory_regions_find(cache, regions);
    *regions =
        (struct memory_regions){.residency = residency, .total = total, .verdict = CAUSE_OBJECTS};
    return true;
}

bool memory_problems_add_holders(struct problem_list *list, struct heap_cache *cache,
                                 const struct memory_regions *regions)
{
    uint64_t least = least_of(regions);
    if (regions->all.count && !regions->has_doubtful_zeros &&
        bytes_with_cause(regions, CAUSE_OBJECTS) < least)
        return true;
    const struct ranking *ranking = cached_ranking(cache);
    if (!ranking)
        return false;
    size_t count = 0;
    vector_for_each (holder, &ranking->holders) {
        bool is_diffuse = holder->is_shared || !holder->id;
        if (holder->bytes >= max_u64(least, is_diffuse ? IMPORT_BYTES : 0) &&
            count++ < MOST_HOLDERS && !add_holder(list, ranking, holder, regions))
            return false;
    }
    count = 0;
    vector_for_each (group, &ranking->groups) {
        if (group->retained.bytes >=
                max_u64(least, group->kind == GROUP_MODULE ? IMPORT_BYTES : 0) &&
            count++ < MOST_HOLDERS && !add_group(list, ranking->shortest.graph, group, regions))
            return false;
    }
    return true;
}

/* Without most of the process, a cause must be more than imports explain. */
static bool matters(const struct memory_regions *regions, enum memory_cause cause, uint64_t bytes)
{
    return !regions->has_doubtful_zeros && bytes >= least_of(regions) &&
           (regions->verdict == cause || bytes >= IMPORT_BYTES);
}

static void add_regions(struct problem *problem, const struct memory_regions *regions,
                        enum memory_cause cause)
{
    vector_for_each (region, &regions->all) {
        uint64_t bytes = footprint_touched(region->footprint);
        bytes -= min_u64(footprint_touched(region->held), bytes);
        if (region->cause == cause && bytes >= problem->bytes / SMALLEST_PART)
            problem_add_evidence(problem, "%s of %s (%s)", units_bytes((int64_t)bytes).text,
                                 region->name, region->meaning);
    }
}

static bool add_c_memory(struct problem_list *list, struct heap_cache *cache,
                         const struct memory_regions *regions)
{
    CLEANUP(vector_free) tally_list tallies = {0};
    const struct native *native = regions->native;
    uint64_t bytes = bytes_with_cause(regions, CAUSE_C_MEMORY);
    if (!matters(regions, CAUSE_C_MEMORY, bytes))
        return true;
    struct problem *problem = add_bytes(list, PROBLEM_NATIVE_MEMORY, bytes, regions);
    if (!problem || (native && !native_tally_all(native, NATIVE_BY_LIBRARY, &tallies)))
        return false;
    text_append(&problem->summary, "is native memory that no object holds");
    add_native(problem, native, &tallies);
    if (!problem->evidence.length)
        add_regions(problem, regions, CAUSE_C_MEMORY);
    PROBLEM_NEXT(list, problem, tallies.count ? "retained" : "memory");
    if (!native || !unreferenced_may_matter(native))
        return true;
    const struct unreferenced *unreferenced = cached_unreferenced(cache);
    if (unreferenced && unreferenced->bytes >= bytes / SMALLEST_PART)
        problem_add_evidence(problem,
                             "Nothing points to %s of it, so C code has probably leaked that.",
                             units_bytes((int64_t)unreferenced->bytes).text);
    return unreferenced;
}

static bool add_mappings(struct problem_list *list, const struct memory_regions *regions)
{
    uint64_t bytes = bytes_with_cause(regions, CAUSE_MAPPINGS);
    if (!matters(regions, CAUSE_MAPPINGS, bytes))
        return true;
    struct problem *problem = add_bytes(list, PROBLEM_NATIVE_MEMORY, bytes, regions);
    if (!problem)
        return false;
    text_append(&problem->summary, "is in mappings of no known owner");
    add_regions(problem, regions, CAUSE_MAPPINGS);
    PROBLEM_NEXT(list, problem, "memory");
    return true;
}

static bool add_fragmentation(struct problem_list *list, struct heap_cache *cache,
                              const struct memory_regions *regions)
{
    uint64_t bytes = bytes_with_cause(regions, CAUSE_FRAGMENTATION);
    if (!matters(regions, CAUSE_FRAGMENTATION, bytes))
        return true;
    const struct memory_usage *usage = cached_memory_usage(cache);
    struct problem *problem = add_bytes(list, PROBLEM_FRAGMENTATION, bytes, regions);
    if (!problem)
        return false;
    text_append(&problem->summary, "is free but not given back: fragmentation, not a leak");
    add_regions(problem, regions, CAUSE_FRAGMENTATION);
    if (regions->is_pinned)
        add_types(problem, cached_heap(cache)->python, "Nearly empty arenas are pinned by ",
                  &usage->pinning, 0);
    PROBLEM_NEXT(list, problem, "memory");
    return true;
}

bool memory_problems_add_unheld(struct problem_list *list, struct heap_cache *cache,
                                const struct memory_regions *regions)
{
    return add_fragmentation(list, cache, regions) && add_mappings(list, regions) &&
           add_c_memory(list, cache, regions);
}

bool memory_problems_add_waste(struct problem_list *list, struct heap_cache *cache,
                               const struct memory_regions *regions)
{
    static const char *const phrases[] = {[WASTE_DUPLICATES] = "duplicates of",
                                          [WASTE_OVERSIZED] = "spare room of",
                                          [WASTE_EMPTY] = "empty",
                                          [WASTE_INSTANCE_DICTS] = "the lack of __slots__ in"};
    CLEANUP(saving_list_free) saving_list savings = {0};
    struct heap *heap = cached_heap(cache);
    uint64_t bytes = 0;
    if (heap->bytes < least_of(regions))
        return true;
    if (!waste_find(heap, &savings))
        return false;
    vector_for_each (saving, &savings)
        bytes += saving->bytes;
    if (bytes < least_of(regions))
        return true;
    struct problem *problem = add_bytes(list, PROBLEM_WASTE, bytes, regions);
    if (!problem)
        return false;
    text_append(&problem->summary, "could be saved by a change to the program");
    for (size_t i = 0; i < min_u64(savings.count, MOST_PARTS); i++) {
        const struct saving *saving = &savings.items[i];
        problem_add_evidence(problem, "%s for %s %s, in %s objects",
                             units_bytes((int64_t)saving->bytes).text, phrases[saving->kind],
                             tally_name(heap->python, &(struct tally){.class = saving->class}),
                             units_count((int64_t)saving->count).text);
    }
    PROBLEM_NEXT(list, problem, "waste");
    return true;
}
