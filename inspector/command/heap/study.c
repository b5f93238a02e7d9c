#include "command/heap/study.h"

#include "object/class.h"
#include "report/units.h"

struct study {
    struct heap *heap;
};

static void destroy_study(void *kept)
{
    struct study *study = kept;
    heap_destroy(study->heap);
    free(study);
}

struct heap *study_heap(struct request *request, struct subject *subject)
{
    if (subject->kept)
        return ((struct study *)subject->kept)->heap;
    struct study *study = calloc(1, sizeof *study);
    if ((study || fail_no_memory()) && (study->heap = heap_create(subject->python))) {
        subject_keep(subject, study, destroy_study);
        request_resume(request);
        return study->heap;
    }
    free(study);
    return NULL;
}

bool study_conclude(struct request *request, const struct heap *heap)
{
    if (heap->damage.code)
        report_incomplete(request->report, "%s", heap->damage.message);
    return true;
}

const char *study_class_name(struct python *python, address_t address)
{
    struct class class;
    const struct type *type = type_at(python, address);
    if (type)
        return type_name(python, type);
    return class_open(python, address, &class) ? class_name(python, &class) : "<unreadable class>";
}

void study_report_tally(struct request *request, const struct tally *tally)
{
    struct report *report = request->report;
    report_string(report, "type", study_class_name(request->python, tally->class));
    report_address(report, "address", tally->class);
    report_count(report, "count", tally->count);
    report_bytes(report, "bytes", tally->bytes);
}

void study_list_tallies(struct request *request, const char *key, const tally_list *tallies,
                        size_t most)
{
    struct report *report = request->report;
    if (!report_is_json(report))
        return;
    report_begin_list(report, key);
    for (size_t i = 0; i < tallies->count && i < most; i++) {
        report_begin_record(report, NULL);
        study_report_tally(request, &tallies->items[i]);
        report_end(report);
    }
    report_end(report);
}

void study_append_tallies(struct text *out, struct python *python, const tally_list *tallies,
                          size_t most)
{
    for (size_t i = 0; i < tallies->count && i < most; i++)
        text_printf(out, "%s%s %s", i ? ", " : "", units_count(tallies->items[i].count).text,
                    study_class_name(python, tallies->items[i].class));
    if (tallies->count > most)
        text_append(out, ", …");
}
