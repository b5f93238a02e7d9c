#include "command/ref.h"

enum {
    CELL_BYTES = 48
};

struct repr_budget ref_cell_budget(const struct request *request)
{
    struct repr_budget budget = REPR_BRIEF;
    if (report_is_summary(request->report))
        budget.bytes = max_u64(CELL_BYTES, report_width(request->report) / 3);
    return budget;
}

const char *ref_add_identity(struct request *request, address_t address)
{
    struct object object;
    bool is_object = object_open(request->python, address, &object);
    const char *type = is_object ? repr_class_name(request->python, object) : NULL;
    report_address(request->report, "address", address);
    report_string(request->report, "type", type);
    return type;
}

static void add_repr(struct report *report, const char *type, const struct text *repr, bool is_cut,
                     const char *damage)
{
    report_repr(report, "repr", repr, type);
    if (is_cut && !report_is_redacted(report))
        report_boolean(report, "cut", true);
    if (damage && *damage)
        report_incomplete(report, "%s", damage);
}

void ref_add_kept(struct report *report, const struct kept_ref *ref)
{
    report_address(report, "address", ref->address);
    report_string(report, "type", ref->type);
    add_repr(report, ref->type, &ref->repr, ref->is_cut, ref->damage);
}

static bool append_piece(void *report, const char *bytes, size_t length)
{
    return report_append(report, bytes, length);
}

bool ref_write_whole(void *context, address_t address)
{
    struct request *request = context;
    CLEANUP(repr_free) struct repr repr = {0};
    struct repr_sink sink = {append_piece, request->report};
    if (!repr_stream(request->python, address, REPR_FULL, sink, &repr))
        report_stop(request->report);
    else if (repr.damage.length)
        report_incomplete(request->report, "%s", repr.damage.bytes);
    return repr.is_cut;
}

void ref_add(struct request *request, address_t address, struct repr_budget budget)
{
    struct report *report = request->report;
    CLEANUP(repr_free) struct repr repr = {0};
    bool wants_whole = budget.bytes > MAX_CELL_BYTES && !report_is_redacted(report);
    budget.bytes = min_u64(budget.bytes, MAX_CELL_BYTES);
    if (!report_is_open(report) || !repr_make(request->python, address, budget, &repr)) {
        report_stop(report);
        return;
    }
    const char *type = ref_add_identity(request, address);
    if (!wants_whole || !repr.is_cut) {
        add_repr(report, type, &repr.text, repr.is_cut, repr.damage.bytes);
        return;
    }
    if (repr.damage.length)
        report_incomplete(report, "%s", repr.damage.bytes);
    report_long_data(report, "repr", &repr.text,
                     (struct data_source){ref_write_whole, request, address});
}

void ref_report(struct request *request, const char *key, address_t address,
                struct repr_budget budget)
{
    report_record_if (request->report, key, address)
        ref_add(request, address, budget);
}

void ref_mention(struct request *request, const char *key, address_t address)
{
    if (report_wants(request->report, key)) {
        ref_report(request, key, address, REPR_BRIEF);
    } else if (report_begin_record(request->report, key, address)) {
        ref_add_identity(request, address);
        report_end(request->report);
    }
}

void ref_report_made(struct request *request, const char *key, address_t address,
                     const struct repr *repr)
{
    report_record (request->report, key) {
        const char *type = ref_add_identity(request, address);
        add_repr(request->report, type, &repr->text, repr->is_cut, repr->damage.bytes);
    }
}

void ref_report_value(struct request *request, const char *key, const struct member_value *value,
                      struct repr_budget budget)
{
    if (!value->repr) {
        ref_report(request, key, value->object, budget);
        return;
    }
    report_record (request->report, key) {
        report_null(request->report, "address");
        report_string(request->report, "type", value->type_name);
        report_data(request->report, "repr", value->repr);
    }
}
