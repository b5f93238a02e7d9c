/* Reports one struct: its members with their offsets and sizes, and its padding. */
#include "command/builds/layout_report.h"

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

void layout_add_position(struct report *report, const struct c_member *member)
{
    if (!member->bit_width) {
        report_integer(report, "_offset", member->offset);
        return;
    }
    report_integer(report, "bit_shift", member->bit_shift);
    report_integer(report, "bit_width", member->bit_width);
    report_format(report, "_offset", "%" PRIu64 ":%" PRIu64, first_bit(member) / 8,
                  first_bit(member) % 8);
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

/* Leaves the member's record open. A member without a type is padding. */
static void begin_member(const struct listing *listing, const char *key,
                         const struct c_member *member, int indent)
{
    struct report *report = listing->report;
    report_begin_record(report, key, true);
    report_string(report, "name", member->name);
    report_integer(report, "offset", member->offset);
    report_integer(report, "size", member->size);
    report_string(report, "type", member->type);
    if (member->element_size)
        report_integer(report, "element_size", member->element_size);
    layout_add_position(report, member);
    if (member->bit_width)
        report_format(report, "_size", "%u bit%s", member->bit_width,
                      member->bit_width == 1 ? "" : "s");
    report_format(report, "_name", "%*s%-*s", indent, "",
                  indent < listing->name_width ? listing->name_width - indent : 0,
                  !member->type     ? "(padding)"
                  : member->name[0] ? member->name
                                    : "(anonymous)");
    report_sentence(report, member->type ? STYLE_PLAIN : STYLE_FAINT,
                    "{_offset:>8} {_size?{_size:>8}|{size:>8}}  {name?{_name@name}|{_name@faint}}  "
                    "{type@type}");
}

static void report_padding(const struct listing *listing, uint64_t from, uint64_t to, int indent)
{
    while (from < to) {
        bool is_bits = from % 8 || to - from < 8;
        uint64_t bits = is_bits ? min_u64(8 - from % 8, to - from) : (to - from) / 8 * 8;
        struct c_member gap = {.offset = (uint32_t)(from / 8),
                               .size = (uint32_t)(bits / 8),
                               .bit_shift = from % 8,
                               .bit_width = is_bits ? (uint8_t)bits : 0};
        begin_member(listing, "_padding", &gap, indent);
        report_end(listing->report);
        from += bits;
    }
}

static void report_members(const struct listing *listing, const struct c_struct *outer,
                           uint32_t base, int indent)
{
    struct report *report = listing->report;
    uint64_t covered = 8 * (uint64_t)base;
    for (size_t index = 0; index < outer->member_count; index++) {
        struct c_member member = outer->members[index];
        member.offset += base;
        report_padding(listing, covered, first_bit(&member), indent);
        /* As in C, the members of an anonymous struct are published as those of the outer struct.
         */
        bool is_anonymous = !member.name[0] && member.nested;
        begin_member(listing, is_anonymous ? "_anonymous" : NULL, &member, indent);
        if (!is_anonymous && shows_inside(listing, &member)) {
            report_list (report, "fields")
                report_members(listing, member.nested, member.offset, indent + INDENT);
        }
        report_end(report);
        if (is_anonymous)
            report_members(listing, member.nested, member.offset, indent + INDENT);
        covered = max_u64(covered, end_bit(&member));
    }
    report_padding(listing, covered, 8 * ((uint64_t)base + outer->size), indent);
}

void layout_report_struct(struct report *report, const struct catalog_entry *entry, bool expands)
{
    const struct c_struct *declaration = entry->declaration;
    struct listing listing = {.report = report, .expands = expands};
    listing.name_width = widest_name(&listing, declaration);
    report_record (report, entry->name) {
        report_string(report, "_name", entry->name);
        report_integer(report, "size", declaration->size);
        report_boolean(report, "union", declaration->is_union);
        report_format(report, "_column", "%-*s", listing.name_width, "NAME");
        report_sentence(report, STYLE_PLAIN,
                        "{_name@heading}    {union?union|struct} of {size} bytes\n"
                        "{@faint   OFFSET     SIZE  {_column}  TYPE}");
        report_list (report, "fields")
            report_members(&listing, declaration, 0, 0);
    }
    report_paragraph(report);
}
