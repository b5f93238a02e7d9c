/* The `referrers` command: lists the objects and roots that refer to an object. */
#include "heap/graph/referrers.h"

#include "command/export/dot_options.h"
#include "command/operand.h"
#include "command/ref.h"
#include "heap/graph/roots.h"
#include "heap/heap_cache.h"
#include "heap/holders/reference_name.h"

static const struct column columns[] = {
    {"HOLDER", "object.address", 0, STYLE_FAINT},
    {"TYPE", "object.type", COLUMN_SHRINKS, STYLE_TYPE},
    {"VIA", "via", COLUMN_SHRINKS, STYLE_NAME},
    {"VALUE", "object.repr", COLUMN_SHRINKS, STYLE_PLAIN},
    {"", "{inferred?inferred}", COLUMN_OPTIONAL, STYLE_WARNING},
    {0},
};

/* An attribute is shown as its object's, whether or not this build keeps it in a dict. */
static bool report_referrer(void *context, const struct referrer *referrer)
{
    struct request *request = context;
    struct report *report = request->report;
    CLEANUP(arena_free) struct arena arena = {0};
    struct object holder;
    struct reference_name via;
    if (!report_begin_row(report))
        return fail(ERROR_CANCELLED, "the answer has ended");
    if (!object_open(request->python, referrer->holder, &holder) ||
        !reference_name_make(request->python, holder, &referrer->reference, &arena, &via))
        return false;
    bool is_attribute = referrer->owner && via.name;
    ref_report(request, "object", is_attribute ? referrer->owner : referrer->holder,
               ref_cell_budget(request));
    report_path(report, "via", is_attribute ? via.name : via.text);
    report_boolean(report, "inferred", referrer->reference.kind == REFERENCE_INFERRED);
    report_address(report, "dict", is_attribute ? referrer->holder : 0);
    report_address(report, "location", referrer->reference.location);
    report_end(report);
    return true;
}

/* Returns how many of the roots are included in the object's reference count. */
static int64_t report_roots(struct report *report, const root_list *roots, address_t object)
{
    int64_t counted = 0;
    report_list (report, "roots")
        vector_for_each (root, roots) {
            if (root->object != object || root->kind == ROOT_MODULE)
                continue;
            counted += root->is_counted;
            report_string(report, NULL, root->name);
        }
    report_sentence(report, STYLE_PLAIN, "{roots* Held as {@name}\n|}");
    return counted;
}

static bool run(struct request *request)
{
    if (drawing_is_wanted(request))
        return draw_referrers(request);
    struct report *report = request->report;
    CLEANUP(referrers_free) struct referrers referrers = {0};
    CLEANUP(vector_free) root_list roots = {0};
    struct object object;
    struct view header;
    struct heap *heap = NULL;
    if (!operand_object(request, request->arguments[0], &object) ||
        !(heap = cached_heap(request->heap_cache)) ||
        !read_view(request->python, object.address, request->layout->object.shape, &header) ||
        !referrers_find(heap, object.address, &referrers) || !roots_list(heap, &roots))
        return false;
    ref_report(request, "object", object.address, REPR_BRIEF);
    struct refcount refcount = refcount_of(request->python, header);
    int64_t unexplained = refcount.count - (int64_t)(referrers.count - referrers.borrowed_count);
    report_count(report, "_count", (int64_t)referrers.count);
    report_sentence(report, STYLE_PLAIN, REF_TITLE "    {_count} reference{_count:s} from objects");
    report_paragraph(report);

    report_table (report, "referrers", columns) {
        uint64_t shown = min_u64(referrers.count, report_row_limit(report));
        report_skip_rows(report, referrers.count - shown);
        /* A report that has failed gives its own reason when it is finished. */
        if (!referrers_visit(&referrers, shown, report_referrer, request))
            return !report_is_open(report);
    }
    unexplained -= report_roots(report, &roots, object.address);
    unexplained = refcount.immortal || unexplained < 0 ? 0 : unexplained;
    report_count(report, "unexplained", unexplained);
    report_sentence(
        report, STYLE_FAINT,
        "{unexplained?Its count has {unexplained} more, from C code or a running expression.}");
    return heap_report_damage(request, heap);
}

const struct command referrers_command = {
    .name = "referrers",
    .arguments = {{"OBJECT", VALUE_OBJECT, REQUIRED}},
    .question = "Who points at it?",
    .help = "Lists every object that holds a reference to it, and under which name; then the\n"
            "running frames and threads that do. A pointer found in a C type that obhead does not\n"
            "know is marked as inferred. Weak references are left out.",
    .examples = "obhead referrers 4711 __main__.order\n"
                "obhead referrers core.4711 0x7f3a1c2b4e50",
    .text_rows = 25,
    .options = {DOT_OPTIONS, DOT_VALUES_OPTION},
    .needs = NEEDS_HEAP,
    .run = run,
};
