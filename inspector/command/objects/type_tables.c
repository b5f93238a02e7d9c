/* The tables of `type`: slots, methods, members, getsets and the dict. */
#include "command/objects/type_profile.h"
#include "object/types/flags.h"

static const struct column slot_columns[] = {
    {"SLOT", "name", 0, STYLE_NAME},
    {"FUNCTION", "function", COLUMN_SHRINKS | COLUMN_FOREMOST, STYLE_PLAIN},
    {"SOURCE", "file", COLUMN_OPTIONAL | COLUMN_SHRINKS | COLUMN_SPARE, STYLE_FAINT},
    {"INHERITED FROM", "from", COLUMN_OPTIONAL | COLUMN_SHRINKS, STYLE_TYPE},
    {"SERVES", "dunders", COLUMN_OPTIONAL | COLUMN_SHRINKS, STYLE_PLAIN},
    {0},
};

static const struct column method_columns[] = {
    {"METHOD", "name", 0, STYLE_NAME},
    {"FUNCTION", "function", COLUMN_SHRINKS, STYLE_PLAIN},
    {"SOURCE", "file", COLUMN_OPTIONAL | COLUMN_SHRINKS, STYLE_FAINT},
    {"FLAGS", "flags", COLUMN_SHRINKS, STYLE_PLAIN},
    {0},
};

static const struct column member_columns[] = {
    {"MEMBER", "name", 0, STYLE_NAME},
    {"OFFSET", "offset", COLUMN_RIGHT, STYLE_PLAIN},
    {"C TYPE", "type", 0, STYLE_TYPE},
    {"", "read_only", COLUMN_OPTIONAL, STYLE_PLAIN},
    {0},
};

static const struct column getset_columns[] = {
    {"GETSET", "name", 0, STYLE_NAME},
    {"GETTER", "get.function", COLUMN_SHRINKS, STYLE_PLAIN},
    {"SOURCE", "get.file", COLUMN_OPTIONAL | COLUMN_SHRINKS, STYLE_FAINT},
    {"SETTER", "set.function", COLUMN_OPTIONAL | COLUMN_SHRINKS, STYLE_PLAIN},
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
    const struct slot_table *slot_table;
    const struct type_profile *profile;
    const char *stripped_module; /* one that had no name for a function */
};

/* Gives the name, or NULL. */
static const char *report_function_name(struct tables *tables, address_t function)
{
    struct report *report = tables->report;
    struct symbol symbol;
    bool is_in_module = target_symbol_at(tables->request->target, function, &symbol);
    report_string(report, "function", symbol.offset ? NULL : symbol.name);
    report_string(report, "module", symbol.module);
    if (!is_in_module) {
        report_cell(report, "function", "<" ADDRESS ", in no module>", function);
    } else if (!symbol.name) {
        report_integer(report, "module_offset", (int64_t)symbol.offset);
        report_cell(report, "function", "<%s+0x%" PRIx64 ">", basename(symbol.module),
                    symbol.offset);
        tables->stripped_module = symbol.module;
    } else if (symbol.offset) {
        report_cell(report, "function", "<%s+0x%" PRIx64 ">", symbol.name, symbol.offset);
    }
    return symbol.offset ? NULL : symbol.name;
}

static void report_function(struct tables *tables, address_t function)
{
    struct report *report = tables->report;
    struct source_line source;
    report_address(report, "address", function);
    const char *name = report_function_name(tables, function);
    if (name && target_function_line(tables->request->target, function, name, &source)) {
        report_string(report, "file", source.file);
        report_integer(report, "line", source.line);
        report_cell(report, "file", "%s:%d", basename(source.file), source.line);
    } else {
        report_null(report, "file");
        report_null(report, "line");
    }
}

static void begin_table(struct report *report, const char *key, const struct column *columns,
                        size_t row_count)
{
    if (row_count)
        report_line_end(report);
    report_begin_table(report, key, columns);
}

static void report_callee(struct report *report, const struct profile_callee *callee)
{
    report_begin_record(report, NULL);
    report_string(report, "dunder", callee->dunder);
    report_string(report, "owner", callee->owner);
    kept_ref_report(report, "object", &callee->method);
    report_string(report, "file", callee->file);
    report_span(report, STYLE_FAINT, "    calls ");
    report_span(report, STYLE_PLAIN, "%s.%s", callee->owner, callee->dunder);
    if (callee->file) {
        report_integer(report, "line", callee->line);
        report_line(report, STYLE_FAINT, " at %s:%d", callee->file, callee->line);
    } else {
        report_null(report, "line");
        report_line(report, STYLE_FAINT, ", which is %s", text_string(&callee->method.repr));
    }
    report_end(report);
}

static void report_slot(struct tables *tables, const struct profile_slot *slot)
{
    struct report *report = tables->report;
    report_string(report, "name", slot->slot->name);
    report_function(tables, slot->function);
    report_string(report, "from", slot->from);
    if (!slot->is_inherited)
        report_cell(report, "from", "%s", slot->from ? "" : "<unreadable>");
    report_begin_list(report, "dunders");
    vector_for_each (dunder, &tables->slot_table->dunders) {
        if (dunder->slot == slot->slot && slot->serves &&
            (slot->dispatches || !dunder->is_fallback))
            report_string(report, NULL, dunder->name);
    }
    report_end(report);
    report_boolean(report, "dispatches", slot->dispatches);
    report_begin_list(report, "calls");
    for (size_t i = 0; i < slot->callee_count; i++)
        report_callee(report, &slot->callees[i]);
    report_end(report);
}

static void report_slots(struct tables *tables)
{
    struct report *report = tables->report;
    begin_table(report, "slots", slot_columns, tables->profile->slots.count);
    vector_for_each (slot, &tables->profile->slots) {
        if (!report_begin_row(report))
            continue;
        report_slot(tables, slot);
        report_end(report);
    }
    report_end(report);
}

static bool report_methods(struct tables *tables)
{
    struct report *report = tables->report;
    SCOPED_TEXT(flags);
    begin_table(report, "methods", method_columns, tables->profile->methods.count);
    vector_for_each (method, &tables->profile->methods) {
        if (!report_begin_row(report))
            continue;
        report_string(report, "name", method->name);
        report_function(tables, method->function);
        report_integer(report, "flags", (int64_t)method->flags);
        text_truncate(&flags, 0);
        flags_append(tables->request->python, FLAGS_OF_METHOD, method->flags, &flags);
        report_cell(report, "flags", "%s", text_string(&flags));
        report_end(report);
    }
    report_end(report);
    return text_check(&flags);
}

static void report_members(struct report *report, const struct type_profile *profile)
{
    begin_table(report, "members", member_columns, profile->members.count);
    vector_for_each (member, &profile->members) {
        const char *c_type = member_as_c(member).type;
        if (!report_begin_row(report))
            continue;
        report_string(report, "name", member->name);
        report_integer(report, "offset", (int64_t)member->offset);
        report_integer(report, "code", member->code);
        report_string(report, "type", c_type);
        if (member->code == MEMBER_NONE)
            report_cell(report, "type", "none: always None");
        else if (!c_type)
            report_cell(report, "type", "<code %d>", (int)member->code);
        report_boolean(report, "read_only", member->read_only);
        report_cell(report, "read_only", "%s", member->read_only ? "read-only" : "");
        report_end(report);
    }
    report_end(report);
}

static void report_accessor(struct tables *tables, const char *key, address_t function)
{
    if (!function) {
        report_null(tables->report, key);
        return;
    }
    report_begin_record(tables->report, key);
    report_function(tables, function);
    report_end(tables->report);
}

static void report_getsets(struct tables *tables)
{
    struct report *report = tables->report;
    begin_table(report, "getsets", getset_columns, tables->profile->getsets.count);
    vector_for_each (getset, &tables->profile->getsets) {
        if (!report_begin_row(report))
            continue;
        report_string(report, "name", getset->name);
        report_accessor(tables, "get", getset->function);
        report_accessor(tables, "set", getset->setter);
        report_end(report);
    }
    report_end(report);
}

static void report_entries(struct report *report, const struct type_profile *profile)
{
    size_t left_out = 0;
    bool shows_all = report_is_json(report);
    vector_for_each (entry, &profile->entries)
        left_out += entry->wraps_c && !shows_all;
    begin_table(report, "dict", dict_columns, profile->entries.count);
    vector_for_each (entry, &profile->entries) {
        if ((entry->wraps_c && !shows_all) || !report_begin_row(report))
            continue;
        report_text(report, "name", &entry->name);
        kept_ref_report(report, "value", &entry->value);
        report_end(report);
    }
    report_end(report);
    if (left_out)
        report_line(report, STYLE_FAINT, "Its dict also has %zu descriptor%s for the rows above.",
                    left_out, left_out == 1 ? "" : "s");
}

bool profile_report_tables(const struct profiler *profiler, const struct type_profile *profile)
{
    struct report *report = profiler->request->report;
    struct tables tables = {profiler->request, report, &profiler->tracer.table, profile, NULL};
    report_slots(&tables);
    if (!report_methods(&tables))
        return false;
    report_members(report, profile);
    report_getsets(&tables);
    report_entries(report, profile);
    if (tables.stripped_module) {
        report_line_end(report);
        report_line(report, STYLE_WARNING,
                    "%s has no symbols for some functions; install its debug file to name them.",
                    tables.stripped_module);
    }
    return true;
}
