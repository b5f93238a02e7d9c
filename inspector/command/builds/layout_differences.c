/* Reports how one struct differs between two builds, field by field. */
#include "command/builds/layout_report.h"

#include <string.h>

static const char *const kind_names[] = {
    [DIFFERENCE_APPEARED] = "appeared", [DIFFERENCE_VANISHED] = "vanished",
    [DIFFERENCE_RESIZED] = "resized",   [DIFFERENCE_RETYPED] = "retyped",
    [DIFFERENCE_MOVED] = "moved",
};

#define FIELD "  {field?{field@name}|the struct} "

/* A template for the size of the side with this key. */
#define SIZE(side) "{" side ". {bit_width?{bit_width} bit{bit_width:s}|{size} byte{size:s}}}"

static const char *const sentences[] = {
    [DIFFERENCE_APPEARED] =
        FIELD "appeared{field? at {new._offset}} ({field?{new.type}, }" SIZE("new") ")",
    [DIFFERENCE_VANISHED] =
        FIELD "vanished{field? from {old._offset}} ({field?{old.type}, }" SIZE("old") ")",
    [DIFFERENCE_RESIZED] = FIELD "changed size from " SIZE("old") " to " SIZE(
        "new") "{_is_retyped?, and type from {old.type} to {new.type}}",
    [DIFFERENCE_RETYPED] = FIELD
    "changed type from {old.type} to {new.type}{_class_differs? ({old._class} to {new._class})}",
    [DIFFERENCE_MOVED] =
        FIELD "moved from {old._offset} to {new._offset}{cause? because of {cause}}"
              "{followers?; {followers:count=1?{_last}|{followers:count} more, up to {_last},} "
              "moved with it}",
};

static void report_side(struct report *report, const char *key, const struct c_member *member)
{
    report_record_if (report, key, member->name || member->nested) {
        report_integer(report, "size", member->size);
        if (member->name) {
            report_integer(report, "offset", member->offset);
            report_string(report, "type", member->type);
            report_string(report, "_class", c_class_name(member->holds));
        }
        layout_add_position(report, member);
    }
}

static void report_change(struct report *report, const struct difference *difference)
{
    report_string(report, "field", difference->field);
    report_side(report, "old", &difference->old);
    report_side(report, "new", &difference->new);
}

static void report_difference(struct report *report, const char *name,
                              const struct difference *first, size_t followers)
{
    report_record (report, NULL) {
        report_string(report, "struct", name);
        report_string(report, "kind", kind_names[first->kind]);
        report_change(report, first);
        if (first->kind == DIFFERENCE_MOVED) {
            report_string(report, "cause", first->cause);
            report_list (report, "followers")
                for (size_t index = 1; index <= followers; index++)
                    report_record (report, NULL)
                        report_change(report, first + index);
        }
        report_string(report, "_last", first[followers].field);
        report_boolean(report, "_is_retyped",
                       first->old.name &&
                           first->new.name &&strcmp(first->old.type, first->new.type) != 0);
        report_boolean(report, "_class_differs", first->old.holds != first->new.holds);
        report_sentence(report, STYLE_PLAIN, sentences[first->kind]);
    }
}

void layout_report_differences(struct report *report, const char *name,
                               const struct comparison *comparison)
{
    const struct difference *end = comparison->differences.items + comparison->differences.count;
    for (const struct difference *first = comparison->differences.items; first < end;) {
        size_t followers = 0;
        while (first + followers + 1 < end && first[followers + 1].follows)
            followers++;
        report_difference(report, name, first, followers);

        first += followers + 1;
    }
}
