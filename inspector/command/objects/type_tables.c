/* The tables of `type`: slots, methods, members, getsets and the dict. */
#include "command/objects/type_report.h"
#include "object/types/flags.h"

/* Templates for the keys of report_function(), which lie under `prefix`. */
#define FUNCTION(prefix) "{" prefix "function}{" prefix "_unnamed}"
#define SOURCE(prefix) "{" prefix "file?{" prefix "file:base}:{" prefix "line}}"

static const struct column slot_columns[] = {
    {"SLOT", "name", 0, STYLE_NAME},
    {"FUNCTION", FUNCTION(""), COLUMN_SHRINKS | COLUMN_FOREMOST, STYLE_PLAIN},
    {"SOURCE", SOURCE(""), COLUMN_OPTIONAL | COLUMN_SHRINKS | COLUMN_SPARE, STYLE_FAINT},
    {"INHERITED FROM", "{_is_inherited?{from}}{from?|<unreadable>}",
     COLUMN_OPTIONAL | COLUMN_SHRINKS, STYLE_TYPE},
    {"SERVES", "dunders", COLUMN_OPTIONAL | COLUMN_SHRINKS, STYLE_PLAIN},
    {0},
};

static const struct column method_columns[] = {
    {"METHOD", "name", 0, STYLE_NAME},
    {"FUNCTION", FUNCTION(""), COLUMN_SHRINKS, STYLE_PLAIN},
    {"SOURCE", SOURCE(""), COLUMN_OPTIONAL | COLUMN_SHRINKS, STYLE_FAINT},
    {"FLAGS", "_flags", COLUMN_SHRINKS, STYLE_PLAIN},
    {0},
};

static const struct column member_columns[] = {
    {"MEMBER", "name", 0, STYLE_NAME},
    {"OFFSET", "offset", COLUMN_RIGHT, STYLE_PLAIN},
    {"C TYPE", "{_is_none?none: always None|{type?{type}|<code {code}>}}", 0, STYLE_TYPE},
    {"", "{read_only?read-only}", COLUMN_OPTIONAL, STYLE_PLAIN},
    {0},
};

static const struct column getset_columns[] = {
    {"GETSET", "name", 0, STYLE_NAME},
    {"GETTER", FUNCTION("get."), COLUMN_SHRINKS, STYLE_PLAIN},
    {"SOURCE", SOURCE("get."), COLUMN_OPTIONAL | COLUMN_SHRINKS, STYLE_FAINT},
    {"SETTER", FUNCTION("set."), COLUMN_OPTIONAL | COLUMN_SHRINKS, STYLE_PLAIN},
    {0},
};

static const struct column dict_columns[] = {
    {"IN ITS DICT", "name", 0, STYLE_NAME},
    {"VALUE", "value.repr", COLUMN_SHRINKS, STYLE_PLAIN},
    {0},
};

struct tables {
    struct request *request;
    struct report *report;
    const struct type_profile *profile;
    const char *stripped_module; /* a module that had no name for a function */
};

static void report_function(struct tables *tables, address_t function)
{
    struct report *report = tables->report;
    struct target *target = tables->request->target;
    struct symbol symbol;
    struct source_line source = {0};
    bool is_in_module = target_symbol_at(target, function, &symbol);
    const char *name = symbol.offset ? NULL : symbol.name;
    report_address(report, "address", function);
    report_string(report, "function", name);
    report_string(report, "module", symbol.module);
    if (!is_in_module)
        report_format(report, "_unnamed", "<" ADDRESS ", in no module>", function);
    else if (!name)
        report_format(report, "_unnamed", "<%s+0x%" PRIx64 ">",
                      symbol.name ? symbol.name : basename(symbol.module), symbol.offset);
    if (is_in_module && !symbol.name) {
        report_integer(report, "module_offset", (int64_t)symbol.offset);
        tables->stripped_module = symbol.module;
    }
    bool has_source = name && target_function_line(target, function, name, &source);
    report_string(report, "file", has_source ? source.file : NULL);
    report_integer_or_null(report, "line", has_source, source.line);
}

static void report_callee(struct report *report, const struct profile_callee *callee)
{
    report_record (report, NULL) {
        report_string(report, "dunder", callee->dunder);
        report_string(report, "owner", callee->owner);
        report_record (report, "object")
            ref_add_kept(report, &callee->method);
        report_string(report, "file", callee->file);
        report_integer_or_null(report, "line", callee->file, callee->line);
        report_sentence(
            report, STYLE_FAINT,
            "    calls {@plain {owner}.{dunder}}{file? at {file}:{line}|, which is {object.repr}}");
    }
}

static void report_slots(struct tables *tables, const struct slot_table *slot_table)
{
    struct report *report = tables->report;
    report_paragraph(report);
    report_each_row (report, "slots", slot_columns, slot, &tables->profile->slots) {
        report_string(report, "name", slot->slot->name);
        report_function(tables, slot->function);
        report_string(report, "from", slot->from);
        report_boolean(report, "_is_inherited", slot->is_inherited);
        report_list (report, "dunders")
            vector_for_each (dunder, &slot_table->dunders) {
                if (dunder->slot == slot->slot && slot->serves &&
                    (slot->dispatches || !dunder->is_fallback))
                    report_string(report, NULL, dunder->name);
            }
        report_boolean(report, "dispatches", slot->dispatches);
        report_list (report, "calls")
            for (size_t i = 0; i < slot->callee_count; i++)
                report_callee(report, &slot->callees[i]);
    }
}

static void report_accessor(struct tables *tables, const char *key, address_t function)
{
    report_record_if (tables->report, key, function)
        report_function(tables, function);
}

static void report_definitions(struct tables *tables)
{
    struct report *report = tables->report;
    report_paragraph(report);
    report_each_row (report, "methods", method_columns, method, &tables->profile->methods) {
        SCOPED_TEXT(flags);
        flags_append(tables->request->python, FLAGS_OF_METHOD, method->flags, &flags);
        report_string(report, "name", method->name);
        report_function(tables, method->function);
        report_integer(report, "flags", (int64_t)method->flags);
        report_text(report, "_flags", &flags);
    }
    report_paragraph(report);
    report_each_row (report, "members", member_columns, member, &tables->profile->members) {
        report_string(report, "name", member->name);
        report_integer(report, "offset", (int64_t)member->offset);
        report_integer(report, "code", member->code);
        report_string(report, "type", member_as_c(member).type);
        report_boolean(report, "read_only", member->read_only);
        report_boolean(report, "_is_none", member->code == MEMBER_NONE);
    }
    report_paragraph(report);
    report_each_row (report, "getsets", getset_columns, getset, &tables->profile->getsets) {
        report_string(report, "name", getset->name);
        report_accessor(tables, "get", getset->function);
        report_accessor(tables, "set", getset->setter);
    }
}

static void report_entries(struct report *report, const struct type_profile *profile)
{
    int64_t left_out = 0;
    report_paragraph(report);
    report_table (report, "dict", dict_columns)
        vector_for_each (entry, &profile->entries) {
            if (entry->wraps_c && report_is_summary(report)) {
                left_out++;
            } else if (report_begin_row(report)) {
                (entry->name_is_repr ? report_data_text : report_text)(report, "name",
                                                                       &entry->name);
                report_record (report, "value")
                    ref_add_kept(report, &entry->value);
                report_end(report);
            }
        }
    report_integer(report, "_left_out", left_out);
    report_sentence(
        report, STYLE_FAINT,
        "{_left_out?Its dict also has {_left_out} descriptor{_left_out:s} for the rows above.}");
}

void type_report_tables(struct request *request, const struct slot_table *slot_table,
                        const struct type_profile *profile)
{
    struct report *report = request->report;
    struct tables tables = {request, report, profile, NULL};
    report_slots(&tables, slot_table);
    report_definitions(&tables);
    report_entries(report, profile);
    report_string(report, "_stripped", tables.stripped_module);
    report_paragraph(report);
    report_sentence(report, STYLE_WARNING,
                    "{_stripped?{_stripped} has no symbols for some functions; install its debug "
                    "file to name them.}");
}
