#include "command/heap/region_report.h"

#include "report/units.h"

enum {
    SMALL_CHANGE = 64 << 10 /* text leaves such a region out */
};

static const struct column region_columns[] = {
    {"RESIDENT", "resident", COLUMN_RIGHT | COLUMN_OPTIONAL, STYLE_PLAIN},
    {"TOUCHED", "_estimate", COLUMN_RIGHT | COLUMN_OPTIONAL, STYLE_PLAIN},
    {"", "_share", COLUMN_RIGHT, STYLE_FAINT},
    {"SHARED", "{shared?{shared}}", COLUMN_RIGHT | COLUMN_OPTIONAL | COLUMN_SPARE, STYLE_FAINT},
    {"SWAPPED", "{swapped?{swapped}}", COLUMN_RIGHT | COLUMN_OPTIONAL, STYLE_PLAIN},
    {"MAPPED", "mapped", COLUMN_RIGHT, STYLE_FAINT},
    {"WHERE", "name", 0, STYLE_NAME},
    {"", "{_meaning}{held?; objects hold {held}}", COLUMN_SHRINKS, STYLE_FAINT},
    {0},
};

static const struct column resident_growth_columns[] = {
    {"RESIDENT", "{resident:+}", COLUMN_RIGHT, STYLE_PLAIN},
    {"NOW", "new_resident", COLUMN_RIGHT, STYLE_FAINT},
    {"WHERE", "name", 0, STYLE_NAME},
    {"", "_meaning", COLUMN_SHRINKS, STYLE_FAINT},
    {0},
};

static const struct column touched_growth_columns[] = {
    {"TOUCHED", "{touched:+}", COLUMN_RIGHT, STYLE_PLAIN},
    {"NOW", "new_touched", COLUMN_RIGHT, STYLE_FAINT},
    {"WHERE", "name", 0, STYLE_NAME},
    {"", "_meaning", COLUMN_SHRINKS, STYLE_FAINT},
    {0},
};

static void bytes_or_null(struct report *report, const char *key, bool exists, int64_t bytes)
{
    if (exists)
        report_bytes(report, key, bytes);
    else
        report_null(report, key);
}

void region_report_pages(struct report *report, const struct residency *residency,
                         struct footprint footprint)
{
    bool is_measured = residency->source == RESIDENCY_MEASURED;
    bytes_or_null(report, "resident", is_measured, (int64_t)footprint_resident(footprint));
    bytes_or_null(report, "private", is_measured, (int64_t)footprint.bytes[PAGES_PRIVATE]);
    bytes_or_null(report, "shared", is_measured, (int64_t)footprint.bytes[PAGES_SHARED]);
    bytes_or_null(report, "swapped", is_measured, (int64_t)footprint.bytes[PAGES_SWAPPED]);
}

static void report_identity(struct report *report, const struct memory_region *region)
{
    report_string(report, "name", region->name);
    report_string(report, "library", region->library);
    report_string(report, "allocator", region->allocator);
    report_string(report, "_meaning", region->meaning);
}

static void report_sizes(struct report *report, const struct residency *residency, uint64_t bytes,
                         struct footprint footprint)
{
    report_bytes(report, "bytes", (int64_t)bytes);
    report_bytes(report, "mapped", (int64_t)footprint_size(footprint));
    report_bytes(report, "touched", (int64_t)footprint_touched(footprint));
    bytes_or_null(report, "_estimate", residency->source != RESIDENCY_MEASURED,
                  (int64_t)footprint_touched(footprint));
    region_report_pages(report, residency, footprint);
}

void region_report_all(struct report *report, const struct memory_regions *regions)
{
    const struct residency *residency = regions->residency;
    bool is_measured = residency->source == RESIDENCY_MEASURED;
    report_sizes(report, residency, regions->bytes, regions->total);
    bytes_or_null(report, "proportional", is_measured, (int64_t)residency->proportional);
    report_sentence(report, STYLE_HEADING,
                    is_measured ? "{resident} resident: {private} private, {shared} shared, "
                                  "{proportional} proportional; {swapped} swapped"
                                : "About {touched} touched, without the clean pages of files; "
                                  "the resident size is not known");
    report_paragraph(report);
    report_table (report, "regions", region_columns)
        vector_for_each (region, &regions->all)
            report_row_if (report,
                           footprint_size(region->footprint) || !report_is_summary(report)) {
                report_identity(report, region);
                report_sizes(report, residency, region->bytes, region->footprint);
                bytes_or_null(report, "held", region->library && regions->native,
                              (int64_t)footprint_touched(region->held));
                report_string(report, "_share",
                              units_share(footprint_resident(region->footprint),
                                          footprint_resident(regions->total))
                                  .text);
            }
}

static void report_change(struct report *report, const struct region_change *change,
                          bool has_resident)
{
    report_identity(report, change->region);
    report_bytes(report, "bytes", change->bytes);
    report_bytes(report, "new_bytes", (int64_t)change->new_bytes);
    bytes_or_null(report, "resident", has_resident, change->resident);
    bytes_or_null(report, "new_resident", has_resident,
                  (int64_t)footprint_resident(change->new_footprint));
    bytes_or_null(report, "touched", change->has_touched, change->touched);
    bytes_or_null(report, "new_touched", change->has_touched,
                  (int64_t)footprint_touched(change->new_footprint));
}

void region_report_growth(struct report *report, const struct memory_growth *growth)
{
    bool has_resident = growth->has_resident;
    bytes_or_null(report, "resident", has_resident, growth->resident);
    bytes_or_null(report, "new_resident", has_resident,
                  (int64_t)footprint_resident(growth->new.total));
    report_bytes(report, "touched", growth->touched);
    report_sentence(report, STYLE_HEADING,
                    has_resident ? "{resident:+} resident, to {new_resident}"
                                 : "About {touched:+} touched; the resident size is not known");
    report_paragraph(report);
    report_table (report, "regions",
                  has_resident ? resident_growth_columns : touched_growth_columns)
        vector_for_each (change, &growth->changes)
            report_row_if (report, !report_is_summary(report) ||
                                       llabs(has_resident ? change->resident : change->touched) >=
                                           SMALL_CHANGE)
                report_change(report, change, has_resident);
}
