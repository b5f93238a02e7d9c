#include "command/builds/layout.h"

#include <string.h>

static const char *const kind_names[] = {
    [DIFFERENCE_APPEARED] = "appeared", [DIFFERENCE_VANISHED] = "vanished",
    [DIFFERENCE_RESIZED] = "resized",   [DIFFERENCE_RETYPED] = "retyped",
    [DIFFERENCE_MOVED] = "moved",
};

static void report_side(struct report *report, const char *key, const struct c_member *member)
{
    if (!member->name && !member->nested) {
        report_null(report, key);
        return;
    }
    report_begin_record(report, key);
    report_integer(report, "size", member->size);
    if (member->name) {
        report_integer(report, "offset", member->offset);
        report_string(report, "type", member->type);
    }
    if (member->bit_width) {
        report_integer(report, "bit_shift", member->bit_shift);
        report_integer(report, "bit_width", member->bit_width);
    }
    report_end(report);
}

static void report_change(struct report *report, const struct difference *difference)
{
    report_string(report, "field", difference->field);
    report_side(report, "old", &difference->old);
    report_side(report, "new", &difference->new);
}

static void report_record(struct report *report, const char *name, const struct difference *first,
                          size_t followers)
{
    report_begin_record(report, NULL);
    report_string(report, "struct", name);
    report_string(report, "kind", kind_names[first->kind]);
    report_change(report, first);
    if (first->kind == DIFFERENCE_MOVED) {
        report_string(report, "cause", first->cause);
        report_begin_list(report, "followers");
        for (size_t index = 1; index <= followers; index++) {
            report_begin_record(report, NULL);
            report_change(report, first + index);
            report_end(report);
        }
        report_end(report);
    }
    report_end(report);
}

static void append_size(struct text *out, const struct c_member *member)
{
    unsigned count = member->bit_width ? member->bit_width : member->size;
    text_printf(out, "%u %s%s", count, member->bit_width ? "bit" : "byte", count == 1 ? "" : "s");
}

static void append_extent(struct text *out, const struct c_member *member)
{
    if (member->name)
        text_printf(out, "%s, ", member->type);
    append_size(out, member);
}

static void append_move(struct text *out, const struct difference *first, size_t followers)
{
    text_append(out, "moved from ");
    layout_append_offset(out, &first->old);
    text_append(out, " to ");
    layout_append_offset(out, &first->new);
    if (first->cause)
        text_printf(out, " because of %s", first->cause);
    if (followers == 1)
        text_printf(out, "; %s moved with it", first[1].field);
    else if (followers)
        text_printf(out, "; %zu more, up to %s, moved with it", followers, first[followers].field);
}

static void append_change(struct text *out, const struct difference *first, size_t followers)
{
    const struct c_member *only = first->kind == DIFFERENCE_APPEARED ? &first->new : &first->old;
    switch (first->kind) {
    case DIFFERENCE_APPEARED:
    case DIFFERENCE_VANISHED:
        text_append(out, kind_names[first->kind]);
        if (first->field) {
            text_append(out, first->kind == DIFFERENCE_APPEARED ? " at " : " from ");
            layout_append_offset(out, only);
        }
        text_append(out, " (");
        append_extent(out, only);
        text_append(out, ")");
        break;
    case DIFFERENCE_RESIZED:
        text_append(out, "changed size from ");
        append_size(out, &first->old);
        text_append(out, " to ");
        append_size(out, &first->new);
        if (first->field && strcmp(first->old.type, first->new.type) != 0)
            text_printf(out, ", and type from %s to %s", first->old.type, first->new.type);
        break;
    case DIFFERENCE_RETYPED:
        text_printf(out, "changed type from %s to %s", first->old.type, first->new.type);
        if (first->old.holds != first->new.holds)
            text_printf(out, " (%s to %s)", c_class_name(first->old.holds),
                        c_class_name(first->new.holds));
        break;
    case DIFFERENCE_MOVED:
        append_move(out, first, followers);
        break;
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
        report_record(report, name, first, followers);

        SCOPED_TEXT(change);
        append_change(&change, first, followers);
        report_span(report, first->field ? STYLE_NAME : STYLE_PLAIN, "  %s ",
                    first->field ? first->field : "the struct");
        report_line(report, STYLE_PLAIN, "%s", text_string(&change));
        first += followers + 1;
    }
}
