#include "command/ref.h"

enum {
    CELL_BYTES = 48
};

const char *ref_class_name(struct python *python, struct object object)
{
    return repr_class_name(python, object);
}

struct repr_budget ref_cell_budget(const struct request *request)
{
    struct repr_budget budget = REPR_BRIEF;
    if (!report_is_json(request->report))
        budget.bytes = max_u64(CELL_BYTES, report_width(request->report) / 3);
    return budget;
}

static void write_identity(struct request *request, address_t address)
{
    struct object object;
    bool is_object = object_open(request->python, address, &object);
    report_address(request->report, "address", address);
    report_string(request->report, "type",
                  is_object ? ref_class_name(request->python, object) : NULL);
}

static void write_outcome(struct report *report, const struct repr *repr)
{
    if (repr->is_cut)
        report_boolean(report, "cut", true);
    if (repr->damage.length)
        report_incomplete(report, "%s", text_string(&repr->damage));
}

static void write_fields(struct request *request, address_t address, const struct repr *repr)
{
    write_identity(request, address);
    report_text(request->report, "repr", &repr->text);
    write_outcome(request->report, repr);
}

void ref_report_made(struct request *request, const char *key, address_t address,
                     const struct repr *repr)
{
    report_begin_record(request->report, key);
    write_fields(request, address, repr);
    report_end(request->report);
}

static bool append_piece(void *report, const char *bytes, size_t length)
{
    return report_append_string(report, bytes, length);
}

static bool stream_fields(struct request *request, address_t address, struct repr_budget budget,
                          bool *is_cut)
{
    struct report *report = request->report;
    CLEANUP(repr_free) struct repr repr = {0};
    if (!report_is_open(report))
        return true;
    if (report_is_json(report))
        write_identity(request, address);
    report_begin_string(report, "repr");
    bool is_written = repr_stream(request->python, address, budget,
                                  (struct repr_sink){append_piece, report}, &repr);
    report_end_string(report);
    if (!is_written)
        return false;
    write_outcome(report, &repr);
    if (is_cut)
        *is_cut = repr.is_cut;
    return true;
}

bool ref_report_inline(struct request *request, const char *key, address_t address,
                       struct repr_budget budget, bool *is_cut)
{
    report_begin_record(request->report, key);
    bool is_written = stream_fields(request, address, budget, is_cut);
    report_end(request->report);
    return is_written;
}

static bool write_long_value(void *context, address_t address)
{
    struct request *request = context;
    report_span(request->report, STYLE_PLAIN, "  = ");
    bool is_written = stream_fields(request, address, REPR_FULL, NULL);
    report_line_end(request->report);
    return is_written;
}

bool ref_report_fields(struct request *request, address_t address, struct repr_budget budget)
{
    if (report_is_json(request->report))
        return stream_fields(request, address, budget, NULL);
    CLEANUP(repr_free) struct repr repr = {0};
    bool may_be_long = budget.bytes > MAX_CELL_BYTES;
    budget.bytes = min_u64(budget.bytes, MAX_CELL_BYTES);
    if (!repr_make(request->python, address, budget, &repr))
        return false;
    if (may_be_long && repr.is_cut &&
        report_long_cell(request->report, "repr",
                         (struct long_cell){write_long_value, request, address}))
        text_shorten(&repr.text, CELL_BYTES);
    write_fields(request, address, &repr);
    return true;
}

bool ref_report(struct request *request, const char *key, address_t address,
                struct repr_budget budget)
{
    if (!address) {
        report_null(request->report, key);
        return true;
    }
    report_begin_record(request->report, key);
    bool is_written = ref_report_fields(request, address, budget);
    report_end(request->report);
    return is_written;
}

bool ref_report_value(struct request *request, const char *key, const struct member_value *value,
                      struct repr_budget budget)
{
    struct report *report = request->report;
    if (!value->repr)
        return ref_report(request, key, value->object, budget);
    report_begin_record(report, key);
    report_null(report, "address");
    report_string(report, "type", value->type_name);
    report_string(report, "repr", value->repr);
    report_end(report);
    return true;
}

void ref_title(struct request *request, struct object object)
{
    report_span(request->report, STYLE_TYPE, "%s", ref_class_name(request->python, object));
    report_span(request->report, STYLE_PLAIN, " at " ADDRESS, object.address);
}

bool request_survive(struct request *request)
{
    if (!error_is_damage())
        return false;
    report_incomplete(request->report, "%s", error_last()->message);
    return true;
}
