/* The `lookup` command: traces getting and setting one attribute. */
#include "object/attributes/lookup.h"

#include "command/operand.h"
#include "command/ref.h"

static const struct column columns[] = {
    {"", "{_is_first?{operation}}", 0, STYLE_HEADING},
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
    vector_for_each (step, &lookup->steps)
        report_row (report) {
            report_string(report, "operation", operation);
            report_string(report, "stage", step->stage);
            report_string(report, "finding", step->finding);
            report_boolean(report, "_is_first", step == lookup->steps.items);
        }
}

static void report_value(struct request *request, const struct lookup *lookup)
{
    struct report *report = request->report;
    bool is_value = lookup->outcome == OUTCOME_VALUE;
    if (!is_value)
        report_null(report, "value");
    if (is_value || lookup->value.object)
        ref_report_value(request, is_value ? "value" : "stored", &lookup->value, REPR_BRIEF);
    if (!lookup->value.object && !lookup->value.repr)
        return;
    report_boolean(report, "bound", lookup->is_bound);
    report_address(report, "_object", lookup->value.object);
    report_sentence(
        report, STYLE_PLAIN,
        "    {stored?it hands out {stored.repr}|{value.repr}}{bound?, bound as a method}"
        "{@faint {_object?    object at {_object}{location?,}}"
        "{location? held at {location}}}");
}

static void report_code(struct request *request, const struct lookup *lookup)
{
    struct report *report = request->report;
    if (lookup->callable)
        ref_report(request, "code", lookup->callable, REPR_BRIEF);
    report_sentence(report, STYLE_PLAIN, "{code?    {code.repr}}");
    if (!lookup->c_function)
        return;
    struct symbol symbol = {0};
    bool is_named =
        target_symbol_at(request->target, lookup->c_function, &symbol) && !symbol.offset;
    report_record (report, "c_function") {
        report_address(report, "address", lookup->c_function);
        report_string(report, "name", is_named ? symbol.name : NULL);
        report_sentence(report, STYLE_PLAIN, "    the C function {name?{name} }at {address}");
    }
}

static void report_outcome(struct request *request, bool is_get, const struct lookup *lookup)
{
    struct report *report = request->report;
    report_record (report, is_get ? "get" : "set") {
        report_string(report, "outcome", outcome_names[lookup->outcome]);
        report_string(report, "reason", lookup->reason);
        report_address(report, "location", lookup->location);
        report_string(report, "_name", request->arguments[1]);
        report_boolean(report, "_is_get", is_get);
        report_boolean(report, "_raises",
                       lookup->outcome == OUTCOME_MISSING || lookup->outcome == OUTCOME_REFUSED);
        report_sentence(
            report, STYLE_PLAIN,
            "{@heading o.{_name}{_is_get?| = v}}"
            "{_raises?{@warning : {_is_get?AttributeError|refused}, because {reason}}|: {reason}}");
        report_code(request, lookup);
        if (is_get)
            report_value(request, lookup);
    }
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
        !lookup_set(request->python, object, name, &set))
        return false;
    ref_report(request, "object", object.address, REPR_BRIEF);
    report_string(report, "name", name);
    report_sentence(report, STYLE_PLAIN, "o is the " REF_TITLE "\n\n");
    report_table (report, "steps", columns) {
        report_steps(report, "get", &get);
        report_steps(report, "set", &set);
    }
    report_paragraph(report);
    report_outcome(request, true, &get);
    report_outcome(request, false, &set);
    return true;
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
