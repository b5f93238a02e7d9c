#include "command/ref.h"

#include "object/class.h"

enum {
    CELL_BYTES = 48
};

const char *ref_class_name(struct python *python, struct object object)
{
    struct class class;
    return class_of(python, object, &class) ? class_name(python, &class)
                                            : type_name(python, object.type);
}

struct repr_budget ref_cell_budget(const struct request *request)
{
    struct repr_budget budget = REPR_BRIEF;
    if (!report_is_json(request->report))
        budget.bytes = max_u64(CELL_BYTES, report_width(request->report) / 3);
    return budget;
}

static void write_fields(struct request *request, address_t address, const struct repr *repr)
{
    struct report *report = request->report;
    struct object object;
    bool is_object = object_open(request->python, address, &object);
    report_address(report, "address", address);
    report_string(report, "type", is_object ? ref_class_name(request->python, object) : NULL);
    report_text(report, "repr", &repr->text);
    if (repr->is_cut)
        report_boolean(report, "cut", true);
    if (repr->damage.length)
        report_incomplete(report, "%s", text_string(&repr->damage));
}

void ref_report_made(struct request *request, const char *key, address_t address,
                     const struct repr *repr)
{
    report_begin_record(request->report, key);
    write_fields(request, address, repr);
    report_end(request->report);
}

bool ref_report_fields(struct request *request, address_t address, struct repr_budget budget)
{
    CLEANUP(repr_free) struct repr repr = {0};
    if (!repr_make(request->python, address, budget, &repr))
        return false;
    write_fields(request, address, &repr);
    return true;
}

bool ref_report(struct request *request, const char *key, address_t address,
                struct repr_budget budget)
{
    CLEANUP(repr_free) struct repr repr = {0};
    if (!address)
        report_null(request->report, key);
    else if (repr_make(request->python, address, budget, &repr))
        ref_report_made(request, key, address, &repr);
    else
        return false;
    return true;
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
