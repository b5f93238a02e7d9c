#include "command/objects/summary.h"

#include "command/ref.h"
#include "object/sharing.h"

static void describe_dict(struct report *report, struct object object,
                          const struct dict_place *place)
{
    report_span(report, STYLE_PLAIN, "    __dict__: ");
    if (place->kind == OBHEAD_DICT_NONE)
        report_span(report, STYLE_PLAIN, "none");
    else if (place->kind == OBHEAD_DICT_INLINE)
        report_span(report, STYLE_PLAIN, "inline values at +%" PRIu64 ", ", object.type->basicsize);
    else if (place->values)
        report_span(report, STYLE_PLAIN, "values at " ADDRESS ", ", place->values);

    if (place->dict)
        report_span(report, STYLE_PLAIN, "dict at " ADDRESS, place->dict);
    else if (place->kind != OBHEAD_DICT_NONE)
        report_span(report, STYLE_PLAIN, "no dict object yet");
}

static bool report_dict(struct request *request, struct object object)
{
    static const char *const kinds[] = {
        [OBHEAD_DICT_NONE] = "none",
        [OBHEAD_DICT_OFFSET] = "offset",
        [OBHEAD_DICT_NEGATIVE_OFFSET] = "negative-offset",
        [OBHEAD_DICT_MANAGED] = "managed",
        [OBHEAD_DICT_INLINE] = "inline",
    };
    struct report *report = request->report;
    struct dict_place place;
    if (!instance_dict_place(request->python, object, &place)) {
        report_null(report, "dict");
        return request_survive(request);
    }
    report_begin_record(report, "dict");
    report_string(report, "kind", kinds[place.kind]);
    report_address(report, "address", place.dict);
    report_address(report, "values", place.values);
    if (place.kind == OBHEAD_DICT_NONE)
        report_null(report, "offset");
    else
        report_integer(report, "offset", place.offset);
    report_end(report);
    describe_dict(report, object, &place);
    return true;
}

static void report_sharing(struct report *report, struct sharing sharing)
{
    const struct {
        bool holds;
        const char *key;
        const char *sentence;
    } reasons[] = {
        {sharing.is_cached_int, "small-int",
         "A cached small int: every use of this value shares it."},
        {sharing.is_interned, "interned", "Interned: every name with this text shares it."},
        {sharing.is_static, "static", "Statically allocated: it is never freed."},
    };
    report_begin_list(report, "shared");
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        if (reasons[i].holds) {
            report_string(report, NULL, reasons[i].key);
            report_line(report, STYLE_FAINT, "%s", reasons[i].sentence);
        }
    }
    report_end(report);
}

bool summary_report(struct request *request, struct object object)
{
    struct report *report = request->report;
    struct python *python = request->python;
    struct view header;
    if (!read_view(python, object.address, python->layout->object.shape, &header) ||
        !ref_report(request, "object", object.address, REPR_BRIEF))
        return false;
    struct refcount refcount = refcount_of(python, header);
    report_integer(report, "refcount", refcount.count);
    report_boolean(report, "immortal", refcount.immortal);
    report_boolean(report, "deferred", refcount.deferred);

    ref_title(request, object);
    if (refcount.immortal)
        report_span(report, STYLE_PLAIN, "    immortal");
    else
        report_span(report, STYLE_PLAIN, "    refcount %" PRId64 "%s", refcount.count,
                    refcount.deferred ? " (deferred)" : "");
    if (!report_dict(request, object))
        return false;
    report_line_end(report);

    struct sharing sharing;
    if (!sharing_of(python, object, &sharing) && !request_survive(request))
        return false;
    report_sharing(report, sharing);
    return true;
}
