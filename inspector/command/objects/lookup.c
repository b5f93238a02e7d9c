#include "object/attributes/lookup.h"

#include "command/objects/commands.h"
#include "command/operand.h"
#include "command/ref.h"

static const struct column columns[] = {
    {"", "operation", 0, STYLE_HEADING},
    {"STEP", "stage", 0, STYLE_NAME},
    {"FINDING", "finding", 0, STYLE_PLAIN},
    {0},
};

static const char *const outcome_names[] = {
    [OUTCOME_VALUE] = "value",     [OUTCOME_STORED] = "stored",   [OUTCOME_RUNS_CODE] = "runs-code",
    [OUTCOME_MISSING] = "missing", [OUTCOME_REFUSED] = "refused",
};

static void report_steps(struct report *report, const char *operation, const struct lookup *lookup)
{
    vector_for_each (step, &lookup->steps) {
        if (!report_begin_row(report))
            continue;
        report_string(report, "operation", operation);
        report_string(report, "stage", step->stage);
        report_string(report, "finding", step->finding);
        if (step != lookup->steps.items)
            report_cell(report, "operation", "%s", "");
        report_end(report);
    }
}

static bool report_object_line(struct request *request, const char *key, const char *lead,
                               address_t address)
{
    CLEANUP(repr_free) struct repr repr = {0};
    if (!repr_make(request->python, address, REPR_BRIEF, &repr))
        return false;
    ref_report_made(request, key, address, &repr);
    report_span(request->report, STYLE_PLAIN, "    %s%s", lead, text_string(&repr.text));
    return true;
}

static bool report_value(struct request *request, const struct lookup *lookup)
{
    struct report *report = request->report;
    bool is_value = lookup->outcome == OUTCOME_VALUE;
    if (!is_value || !lookup->value.object) {
        if (!ref_report_value(request, "value",
                              is_value ? &lookup->value : &(struct member_value){0}, REPR_BRIEF))
            return false;
    }
    if (lookup->value.repr)
        report_span(report, STYLE_PLAIN, "    %s", lookup->value.repr);
    else if (!lookup->value.object)
        return true;
    else if (!report_object_line(request, is_value ? "value" : "stored",
                                 is_value ? "" : "it hands out ", lookup->value.object))
        return false;
    report_boolean(report, "bound", lookup->is_bound);
    report_span(report, STYLE_PLAIN, "%s", lookup->is_bound ? ", bound as a method" : "");
    if (lookup->value.object)
        report_span(report, STYLE_FAINT, "    object at " ADDRESS ",", lookup->value.object);
    report_line(report, STYLE_FAINT, " held at " ADDRESS, lookup->location);
    return true;
}

static bool report_code(struct request *request, const struct lookup *lookup)
{
    struct report *report = request->report;
    struct symbol symbol = {0};
    if (lookup->callable) {
        if (!report_object_line(request, "code", "", lookup->callable))
            return false;
        report_line_end(report);
    }
    if (!lookup->c_function)
        return true;
    bool is_named = target_symbol_at(request->target, lookup->c_function, &symbol) && symbol.name &&
                    !symbol.offset;
    report_begin_record(report, "c_function");
    report_address(report, "address", lookup->c_function);
    report_string(report, "name", is_named ? symbol.name : NULL);
    report_end(report);
    report_line(report, STYLE_PLAIN, "    the C function %s%sat " ADDRESS,
                is_named ? symbol.name : "", is_named ? " " : "", lookup->c_function);
    return true;
}

static bool report_outcome(struct request *request, bool is_get, const struct lookup *lookup)
{
    struct report *report = request->report;
    bool raises = lookup->outcome == OUTCOME_MISSING || lookup->outcome == OUTCOME_REFUSED;
    report_begin_record(report, is_get ? "get" : "set");
    report_string(report, "outcome", outcome_names[lookup->outcome]);
    report_string(report, "reason", lookup->reason);
    report_address(report, "location", lookup->location);

    report_span(report, STYLE_HEADING, "o.%s%s", request->arguments[1], is_get ? "" : " = v");
    report_line(report, raises ? STYLE_WARNING : STYLE_PLAIN, ": %s%s",
                !raises  ? ""
                : is_get ? "AttributeError, because "
                         : "refused, because ",
                lookup->reason);
    if (!report_code(request, lookup) || (is_get && !report_value(request, lookup)))
        return false;
    report_end(report);
    return true;
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    const char *name = request->arguments[1];
    struct object object;
    CLEANUP(lookup_free) struct lookup get = {0};
    CLEANUP(lookup_free) struct lookup set = {0};
    if (!operand_object(request, request->arguments[0], &object) ||
        !lookup_get(request->python, object, name, &get) ||
        !lookup_set(request->python, object, name, &set) ||
        !ref_report(request, "object", object.address, REPR_BRIEF))
        return false;
    report_string(report, "name", name);
    report_span(report, STYLE_PLAIN, "o is the ");
    ref_title(request, object);
    report_line_end(report);
    report_line_end(report);

    report_begin_table(report, "steps", columns);
    report_steps(report, "get", &get);
    report_steps(report, "set", &set);
    report_end(report);
    report_line_end(report);
    return report_outcome(request, true, &get) && report_outcome(request, false, &set);
}

const struct command lookup_command = {
    .name = "lookup",
    .arguments = {{"OBJECT", VALUE_OBJECT, REQUIRED}, {"NAME", VALUE_WORD, REQUIRED}},
    .question = "What would o.name and o.name = v do?",
    .help =
        "Traces a get and a set step by step, as the interpreter would, and runs nothing. Each\n"
        "ends with the value, the code that would run, or the reason for the error.",
    .examples = "obhead lookup 4711 __main__.order total\n"
                "obhead lookup core.4711 shop.Order currency --json",
    .run = run,
};
