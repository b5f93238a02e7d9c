/* Reports how a build stores object headers and instance attributes. */
#include "command/builds/layout_report.h"
#include "layout/table.h"
#include "object/facts.h"

static const struct labelled lines[] = {
    {"Header", "{header_size} bytes, with the type at +{_type_at}"},
    {"References", "{free_threaded?free-threaded: the owning thread's count at +{_local_at}, the "
                   "others' at +{_shared_at}|a {_count_bits}-bit count at +{_count_at}}"},
    {"Immortal", "{instance_dict?{immortal_objects?some|no} objects}"},
    {"GC head", "{instance_dict?{gc_head_size?{gc_head_size} bytes before each container|none: the "
                "collector uses bits in the header}}"},
    {"Attributes", "{_attributes}"},
    {0},
};

static void report_header(struct report *report, const struct layout *layout,
                          const struct features *features)
{
    report_integer(report, "header_size", layout->object.shape.size);
    report_boolean(report, "free_threaded", features->free_threaded);
    report_integer(report, "_type_at", layout->object.type.offset);
    report_integer(report, "_local_at", layout->object.local_refcount.offset);
    report_integer(report, "_shared_at", layout->object.shared_refcount.offset);
    report_integer(report, "_count_at", layout->object.refcount.offset);
    report_integer(report, "_count_bits", 8 * (int64_t)layout->object.refcount.size);
}

static void report_instances(struct report *report, const struct layout *layout,
                             const struct features *features)
{
    static const char *const styles[][2] = {
        [VALUES_NONE] = {"offset", "a dict, whose pointer is at the type's tp_dictoffset"},
        [VALUES_OWN_WORD] = {"managed", "a values array or a dict, each with a word before the "
                                        "object"},
        [VALUES_TAGGED] = {"managed", "a values array or a dict, in one tagged word before the "
                                      "object"},
        [VALUES_INLINE] = {"inline", "values at the end of the object; a dict, once asked for, in "
                                     "a word before it"},
    };
    uint32_t gc_size = features->free_threaded ? 0 : layout->gc_head.shape.size;
    report_integer(report, "gc_head_size", gc_size);
    report_boolean(report, "immortal_objects", features->immortal_objects);
    report_string(report, "instance_dict", styles[features->values][0]);
    report_string(report, "_attributes", styles[features->values][1]);
}

void layout_report_source(struct report *report, const struct layout_input *input)
{
    report_boolean(report, "built_in", input->is_stripped);
    report_string(report, "_path", input->path);
    report_integer(report, "_series", input->layout.series);
    report_sentence(report, STYLE_WARNING,
                    "{built_in?{_path} has no debug info: only the public structs, which all "
                    "releases of 3.{_series} share, are known.}");
}

bool layout_report_summary(struct report *report, const struct layout_input *input)
{
    CLEANUP(free_pointer) struct layout *layout = calloc(1, sizeof *layout);
    if (!layout)
        return fail_no_memory();
    /* The header comes first in the table, so it is there even where a later struct fails. */
    bool is_known = table_resolve(layout, input->layout.structs, input->path);
    if (!layout->object.shape.size)
        return true;

    struct features features = features_of(layout);
    report_record (report, "summary") {
        report_header(report, layout, &features);
        if (is_known && input->layout.is_interpreter && !input->is_stripped)
            report_instances(report, layout, &features);
        report_labelled(report, STYLE_HEADING, 16, lines);
    }
    report_paragraph(report);
    return true;
}
