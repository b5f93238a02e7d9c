#include "command/objects/summary.h"

#include "command/ref.h"
#include "object/sharing.h"

static const char title[] = REF_TITLE
    "    {immortal?immortal|refcount {refcount}{deferred? (deferred)}}"
    "{dict?    __dict__: {dict.kind=none?none|"
    "{dict.kind=inline?inline values at +{_basicsize}, |{dict.values?values at {dict.values}, }}"
    "{dict.address?dict at {dict.address}|no dict object yet}}}";

static const char sharing_notes[] =
    "{shared* {=small-int?A cached small int: every use of this value shares it.}"
    "{=interned?Interned: every name with this text shares it.}"
    "{=static?Statically allocated: it is never freed.}\n|}";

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
    if (!report_begin_record(report, "dict", instance_dict_place(request->python, object, &place)))
        return !report_is_open(report) || report_survive(report);
    report_string(report, "kind", kinds[place.kind]);
    report_address(report, "address", place.dict);
    report_address(report, "values", place.values);
    report_integer_or_null(report, "offset", place.kind != OBHEAD_DICT_NONE, place.offset);
    report_end(report);
    report_integer(report, "_basicsize", (int64_t)object.type->basicsize);
    return true;
}

static void report_sharing(struct report *report, struct sharing sharing)
{
    report_list (report, "shared") {
        if (sharing.is_cached_int)
            report_string(report, NULL, "small-int");
        if (sharing.is_interned)
            report_string(report, NULL, "interned");
        if (sharing.is_static)
            report_string(report, NULL, "static");
    }
    report_sentence(report, STYLE_FAINT, sharing_notes);
}

bool summary_report(struct request *request, struct object object)
{
    struct report *report = request->report;
    struct python *python = request->python;
    struct view header;
    if (!read_view(python, object.address, python->layout->object.shape, &header))
        return false;
    ref_report(request, "object", object.address, REPR_BRIEF);
    struct refcount refcount = refcount_of(python, header);
    report_integer(report, "refcount", refcount.count);
    report_boolean(report, "immortal", refcount.immortal);
    report_boolean(report, "deferred", refcount.deferred);

    if (!report_dict(request, object))
        return false;
    report_sentence(report, STYLE_PLAIN, title);

    struct sharing sharing;
    if (!sharing_of(python, object, &sharing) && !report_survive(request->report))
        return false;
    report_sharing(report, sharing);
    return true;
}
