#include "command/heap/instance_operand.h"

#include "command/class_operand.h"
#include "heap/heap_cache.h"
#include "heap/instance_filter.h"

#include <string.h>

/* Python 2's classic classes are in no list of subclasses, but the census knows them. */
static bool find_classic_class(struct heap *heap, const char *name, struct class *class)
{
    struct error failure = *error_last();
    unsigned count = 0;
    vector_for_each (tally, &heap->census) {
        struct class candidate;
        if (!heap->python->features.python2 ||
            !class_open(heap->python, tally->class, &candidate) || candidate.type)
            continue;
        const char *dot = strrchr(class_name(heap->python, &candidate), '.');
        if (dot && strcmp(dot + 1, name) == 0 && !count++)
            *class = candidate;
    }
    return count == 1 || fail_again(&failure);
}

bool instance_operand_find(struct request *request, const char *type, struct class *class,
                           id_list *instances)
{
    CLEANUP(instance_filter_free)
    struct instance_filter filter = {.includes_subclasses = request_flag(request, "subclasses")};
    const char *condition = NULL;
    for (size_t i = 0; (condition = request_option_at(request, "where", i)); i++) {
        if (!instance_filter_add(&filter, condition))
            return false;
    }
    struct heap *heap = cached_heap(request->heap_cache);
    return heap && (operand_class(request, type, class) || find_classic_class(heap, type, class)) &&
           instance_filter_run(&filter, heap, class, instances);
}

bool instance_operand_report(struct request *request, const char *type, id_list *instances)
{
    struct class class;
    if (!instance_operand_find(request, type, &class, instances))
        return false;
    report_string(request->report, "type", class_name(request->python, &class));
    report_count(request->report, "count", (int64_t)instances->count);
    report_sentence(request->report, STYLE_HEADING, "{count} instance{count:s} of {type}");
    report_paragraph(request->report);
    return true;
}
