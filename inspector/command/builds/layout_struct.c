#include "command/builds/layout.h"

#include <string.h>

enum {
    INDENT = 2,
    WIDEST_NAME = 40,
};

struct listing {
    struct report *report;
    bool expands;
    int name_width;
};

static bool shows_inside(const struct listing *listing, const struct c_member *member)
{
    /* A struct with no name cannot be asked for on its own. */
    return member->nested && (listing->expands || !member->name[0] || !member->nested->name[0]);
}

static uint64_t first_bit(const struct c_member *member)
{
    return 8 * (uint64_t)member->offset + member->bit_shift;
}

static uint64_t end_bit(const struct c_member *member)
{
    return first_bit(member) + (member->bit_width ? member->bit_width : 8 * (uint64_t)member->size);
}

void layout_append_offset(struct text *out, const struct c_member *member)
{
    if (member->bit_width)
        text_printf(out, "%" PRIu64 ":%" PRIu64, first_bit(member) / 8, first_bit(member) % 8);
    else
        text_printf(out, "%u", member->offset);
}

static void report_fields(const struct listing *listing, const struct c_struct *outer,
                          uint32_t base)
{
    struct report *report = listing->report;
    for (size_t index = 0; index < outer->member_count; index++) {
        const struct c_member *member = &outer->members[index];
        if (!member->name[0] && member->nested) {
            report_fields(listing, member->nested, base + member->offset);
            continue;
        }
        report_begin_record(report, NULL);
        report_string(report, "name", member->name);
        report_integer(report, "offset", base + member->offset);
        report_integer(report, "size", member->size);
        report_string(report, "type", member->type);
        if (member->element_size)
            report_integer(report, "element_size", member->element_size);
        if (member->bit_width) {
            report_integer(report, "bit_shift", member->bit_shift);
            report_integer(report, "bit_width", member->bit_width);
        }
        if (shows_inside(listing, member)) {
            report_begin_list(report, "fields");
            report_fields(listing, member->nested, base + member->offset);
            report_end(report);
        }
        report_end(report);
    }
}

static int widest_name(const struct listing *listing, const struct c_struct *outer)
{
    uint64_t widest = strlen("(anonymous)");
    for (size_t index = 0; index < outer->member_count; index++) {
        const struct c_member *member = &outer->members[index];
        widest = max_u64(widest, strlen(member->name));
        if (shows_inside(listing, member))
            widest = max_u64(widest, INDENT + widest_name(listing, member->nested));
    }
    return (int)min_u64(widest, WIDEST_NAME);
}

/* A member without a type is padding. */
static void show_row(const struct listing *listing, const struct c_member *member, int indent)
{
    SCOPED_TEXT(offset);
    SCOPED_TEXT(size);
    layout_append_offset(&offset, member);
    if (member->bit_width)
        text_printf(&size, "%u bit%s", member->bit_width, member->bit_width == 1 ? "" : "s");
    else
        text_printf(&size, "%u", member->size);
    struct report *report = listing->report;
    report_span(report, member->type ? STYLE_PLAIN : STYLE_FAINT, "%8s %8s  %*s",
                text_string(&offset), text_string(&size), indent, "");
    if (!member->type) {
        report_line(report, STYLE_FAINT, "(padding)");
        return;
    }
    report_span(report, member->name[0] ? STYLE_NAME : STYLE_FAINT, "%-*s  ",
                indent < listing->name_width ? listing->name_width - indent : 0,
                member->name[0] ? member->name : "(anonymous)");
    report_line(report, STYLE_TYPE, "%s", member->type);
}

static void show_padding(const struct listing *listing, uint64_t from, uint64_t to, int indent)
{
    while (from < to) {
        bool is_bits = from % 8 || to - from < 8;
        uint64_t bits = is_bits ? min_u64(8 - from % 8, to - from) : (to - from) / 8 * 8;
        struct c_member gap = {.offset = (uint32_t)(from / 8),
                               .size = (uint32_t)(bits / 8),
                               .bit_shift = from % 8,
                               .bit_width = is_bits ? (uint8_t)bits : 0};
        show_row(listing, &gap, indent);
        from += bits;
    }
}

static void show_members(const struct listing *listing, const struct c_struct *outer, uint32_t base,
                         int indent)
{
    uint64_t covered = 8 * (uint64_t)base;
    for (size_t index = 0; index < outer->member_count; index++) {
        struct c_member member = outer->members[index];
        member.offset += base;
        show_padding(listing, covered, first_bit(&member), indent);
        show_row(listing, &member, indent);
        if (shows_inside(listing, &member))
            show_members(listing, member.nested, member.offset, indent + INDENT);
        covered = max_u64(covered, end_bit(&member));
    }
    show_padding(listing, covered, 8 * ((uint64_t)base + outer->size), indent);
}

void layout_report_struct(struct report *report, const struct catalog_entry *entry, bool expands)
{
    const struct c_struct *declaration = entry->declaration;
    struct listing listing = {.report = report, .expands = expands};
    if (report_is_json(report)) {
        report_begin_record(report, entry->name);
        report_integer(report, "size", declaration->size);
        report_boolean(report, "union", declaration->is_union);
        report_begin_list(report, "fields");
        report_fields(&listing, declaration, 0);
        report_end(report);
        report_end(report);
        return;
    }
    listing.name_width = widest_name(&listing, declaration);
    report_span(report, STYLE_HEADING, "%s", entry->name);
    report_line(report, STYLE_PLAIN, "    %s of %u bytes",
                declaration->is_union ? "union" : "struct", declaration->size);
    report_line(report, STYLE_FAINT, "%8s %8s  %-*s  TYPE", "OFFSET", "SIZE", listing.name_width,
                "NAME");
    show_members(&listing, declaration, 0, 0);
}
