#include "command/heap/findings.h"

#include "command/heap/rows.h"
#include "command/ref.h"

enum {
    WITNESSES_IN_SUMMARY = 8
};

/* A template for the keys of report_object_path(). */
#define HELD_AS(key)                                                 \
    "{expression?  held as {expression@name}{" key ".type?    {" key \
    ".@faint by the {type} at {address}}}" INFERRED_NOTE "}"

static const char *const kind_names[] = {
    [FINDING_BAD_TYPE_LAYOUT] = "bad-type-layout",
    [FINDING_DANGLING_REFERENCE] = "dangling-reference",
    [FINDING_BAD_TYPE] = "bad-type",
    [FINDING_BAD_SIZE] = "bad-size",
    [FINDING_REFCOUNT_TOO_LOW] = "refcount-too-low",
    [FINDING_BROKEN_GC_LIST] = "broken-gc-list",
    [FINDING_BROKEN_FREE_LIST] = "broken-free-list",
};

const char *finding_kind_name(enum finding_kind kind)
{
    return kind_names[kind];
}

/* Damage in this object is the finding itself, so it does not make the answer incomplete. */
static void report_object(struct request *request, const char *key, address_t address)
{
    CLEANUP(repr_free) struct repr repr = {0};
    if (address && !repr_make(request->python, address, REPR_BRIEF, &repr))
        report_stop(request->report);
    text_truncate(&repr.damage, 0);
    if (address)
        ref_report_made(request, key, address, &repr);
    else
        report_null(request->report, key);
}

static void report_expression(struct report *report, const struct object_path *path)
{
    report_path(report, "expression", path->expression.length ? path->expression.bytes : NULL);
    report_boolean(report, "inferred", path->is_inferred);
}

static void report_object_path(struct request *request, const char *holder_key,
                               const struct object_path *path)
{
    report_path(request->report, "via", path->via.length ? path->via.bytes : NULL);
    report_expression(request->report, path);
    report_object(request, holder_key, path->holder);
}

static bool report_witnesses(struct request *request, const struct shortest_paths *shortest,
                             const struct finding *finding)
{
    struct report *report = request->report;
    size_t shown = min_u64(finding->witnesses.count,
                           report_is_summary(report) ? WITNESSES_IN_SUMMARY : MAX_WITNESS_PATHS);
    report_count(report, "referrer_count", (int64_t)finding->witness_count);
    report_list (report, "referrers")
        for (size_t i = 0; i < shown; i++) {
            CLEANUP(object_path_free) struct object_path path = {0};
            if (!finding_path_through_witness(shortest, &finding->witnesses.items[i], &path))
                return false;
            report_record (report, NULL) {
                report_object_path(request, "object", &path);
                report_sentence(report, STYLE_PLAIN, HELD_AS("object"));
            }
        }
    report_count(report, "_more", (int64_t)(finding->witness_count - shown));
    report_sentence(report, STYLE_FAINT, "{_more?  and in {_more} more places}");
    return true;
}

static bool report_neighbour(struct request *request, const struct shortest_paths *shortest,
                             const struct neighbour *neighbour)
{
    struct report *report = request->report;
    CLEANUP(object_path_free) struct object_path path = {0};
    if (!report_begin_record(report, "neighbour", neighbour->block))
        return true;
    if (!finding_path_to_object(shortest, neighbour->object, &path))
        return false;
    report_object(request, "object", neighbour->object);
    report_address(report, "address", neighbour->block);
    report_integer(report, "bytes", (int64_t)neighbour->size);
    report_boolean(report, "free", neighbour->is_free);
    report_boolean(report, "buffer", neighbour->is_buffer);
    report_expression(report, &path);
    report_sentence(report, STYLE_PLAIN,
                    "  if a neighbour overran: {@faint "
                    "{object.type?{buffer?the buffer of }the {object.type} at {object.address}}"
                    "{object?|the {free?free }block of {bytes} bytes at {address}}}"
                    "{expression@name?, {expression}}" INFERRED_NOTE);
    report_end(report);
    return true;
}

static bool report_finding(struct request *request, const struct shortest_paths *shortest,
                           const struct finding *finding)
{
    struct report *report = request->report;
    CLEANUP(object_path_free) struct object_path path = {0};
    if (!finding_path_to_faulty(shortest, finding, &path))
        return false;
    report_string(report, "kind", kind_names[finding->kind]);
    report_address(report, "address", finding->address);
    report_string(report, "message", finding->message);
    report_string(report, "former_type", finding->former_type);
    report_object_path(request, "holder", &path);
    report_sentence(report, finding->is_doubt ? STYLE_HEADING : STYLE_WARNING,
                    "{kind}{@plain  at {address}: {message}}");
    if (!finding->witnesses.count)
        report_sentence(report, STYLE_PLAIN, HELD_AS("holder"));
    return report_witnesses(request, shortest, finding) &&
           report_neighbour(request, shortest, &finding->neighbour);
}

bool findings_report(struct request *request, const struct audit *audit,
                     const struct shortest_paths *shortest, bool doubts)
{
    vector_for_each (finding, &audit->findings)
        report_row_if (request->report, finding->is_doubt == doubts) {
            if (!report_finding(request, shortest, finding))
                return false;
            report_paragraph(request->report);
        }
    return true;
}
