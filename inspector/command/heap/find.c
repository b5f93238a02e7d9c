/* The `find` command: lists the instances of a type. */
#include "command/heap/instance_operand.h"
#include "command/ref.h"
#include "heap/heap_cache.h"

static const struct column columns[] = {
    {"ADDRESS", "address", 0, STYLE_FAINT},
    {"VALUE", "repr", COLUMN_SHRINKS, STYLE_PLAIN},
    {0},
};

static bool run(struct request *request)
{
    struct report *report = request->report;
    CLEANUP(vector_free) id_list instances = {0};
    if (!instance_operand_report(request, request->arguments[0], &instances))
        return false;
    const struct heap *heap = cached_heap(request->heap_cache);
    report_table (report, "objects", columns) {
        size_t shown = min_u64(instances.count, report_row_limit(report));
        report_skip_rows(report, instances.count - shown);
        for (size_t i = 0; i < shown && report_begin_row(report); i++) {
            ref_add(request, object_set_address(heap->objects, instances.items[i]), REPR_BRIEF);
            report_end(report);
        }
    }
    return heap_report_damage(request, heap);
}

const struct command find_command = {
    .name = "find",
    .arguments = {{"TYPE", VALUE_TYPE, REQUIRED}},
    .question = "Where are the instances of this type?",
    .help =
        "Lists the live instances of a type, by address. TYPE is a path to the class, its name\n"
        "or the end of its name. ATTR may be a path from the instance, such as owner.name.",
    .examples = "obhead find 4711 shop.Order\n"
                "obhead find core.4711 Order --where id=1042 --where \"owner.name='ada'\"",
    .text_rows = 25,
    .options = {INSTANCE_FILTER_OPTIONS},
    .needs = NEEDS_HEAP,
    .run = run,
};
