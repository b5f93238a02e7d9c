#include "command/builds/layout.h"
#include "layout/table.h"
#include "object/facts.h"

static void show(struct report *report, const char *label)
{
    report_span(report, STYLE_HEADING, "%-16s", label);
}

static void report_header(struct report *report, const struct layout *layout,
                          const struct features *features)
{
    report_integer(report, "header_size", layout->object.shape.size);
    report_boolean(report, "free_threaded", features->free_threaded);
    show(report, "Header");
    report_line(report, STYLE_PLAIN, "%u bytes, with the type at +%u", layout->object.shape.size,
                layout->object.type.offset);
    show(report, "References");
    if (features->free_threaded)
        report_line(report, STYLE_PLAIN,
                    "free-threaded: the owning thread's count at +%u, the others' at +%u",
                    layout->object.local_refcount.offset, layout->object.shared_refcount.offset);
    else
        report_line(report, STYLE_PLAIN, "a %u-bit count at +%u", 8 * layout->object.refcount.size,
                    layout->object.refcount.offset);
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
    show(report, "Immortal");
    report_line(report, STYLE_PLAIN, features->immortal_objects ? "some objects" : "no objects");
    show(report, "GC head");
    if (gc_size)
        report_line(report, STYLE_PLAIN, "%u bytes before each container", gc_size);
    else
        report_line(report, STYLE_PLAIN, "none: the collector uses bits in the header");
    show(report, "Attributes");
    report_line(report, STYLE_PLAIN, "%s", styles[features->values][1]);
}

void layout_report_source(struct report *report, const struct layout_input *stripped)
{
    report_boolean(report, "built_in", stripped != NULL);
    if (stripped)
        report_line(report, STYLE_WARNING,
                    "%s has no debug info: only the public structs, which all releases of 3.%u "
                    "share, are known.",
                    stripped->path, stripped->layout.series);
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
    report_begin_record(report, "summary");
    report_header(report, layout, &features);
    if (is_known && input->layout.is_interpreter && !input->is_stripped)
        report_instances(report, layout, &features);
    report_end(report);
    report_line_end(report);
    return true;
}
