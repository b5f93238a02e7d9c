/* The `type` command: describes a class, and optionally the tree of its subclasses. */
#include "command/class_operand.h"
#include "command/export/dot_options.h"
#include "command/objects/type_report.h"
#include "object/types/subclasses.h"

enum {
    MAX_TREE_DEPTH = 100 /* a row nests twice in JSON, and its readers have their limits */
};

static const struct column tree_columns[] = {
    {"SUBCLASS", "name", COLUMN_TREE | COLUMN_SHRINKS, STYLE_TYPE},
    {"AT", "address", 0, STYLE_FAINT},
    {"", "{repeated?also above}", COLUMN_OPTIONAL, STYLE_FAINT},
    {0},
};

struct tree {
    struct request *request;
    struct address_map expanded;
};

static bool report_branches(struct tree *tree, const struct type *type, unsigned depth);

/* A class is listed under each of its bases, but its subclasses only the first time. */
static bool report_subclass(struct tree *tree, const struct type *type, unsigned depth)
{
    struct report *report = tree->request->report;
    bool is_repeated = address_map_get(&tree->expanded, type->address);
    if (!report_begin_row(report))
        return is_repeated || report_branches(tree, type, depth);

    report_string(report, "name", type_name(tree->request->python, type));
    report_address(report, "address", type->address);
    report_boolean(report, "repeated", is_repeated);

    report_list (report, "subclasses") {
        if (!is_repeated && !report_branches(tree, type, depth))
            return false;
    }
    report_end(report);
    return true;
}

static bool report_branches(struct tree *tree, const struct type *type, unsigned depth)
{
    struct request *request = tree->request;
    CLEANUP(type_list_free) struct type_list list = {0};
    if (!address_map_put(&tree->expanded, type->address, tree) ||
        !subclasses_direct(request->python, type, &list))
        return false;
    if (list.damage)
        report_incomplete(request->report, "%s", list.damage);
    if (depth == MAX_TREE_DEPTH && list.types.count) {
        report_incomplete(request->report,
                          "the tree is cut %d levels down; ask for the subclasses of " ADDRESS,
                          MAX_TREE_DEPTH, type->address);
        return true;
    }
    vector_for_each (subclass, &list.types) {
        if (!report_subclass(tree, *subclass, depth + 1))
            return false;
    }
    return true;
}

static bool report_tree(struct request *request, const struct type *type)
{
    struct tree tree = {.request = request};
    report_paragraph(request->report);
    report_begin_table(request->report, "subclasses", tree_columns);
    bool reported = report_branches(&tree, type, 0);
    report_end(request->report);
    report_sentence(request->report, STYLE_FAINT, "{subclasses?|No subclasses.}");
    address_map_free(&tree.expanded);
    return reported;
}

static void report_descendants(struct request *request, const struct profiler *profiler,
                               size_t omitted)
{
    struct report *report = request->report;
    report_table (report, "descendants", NULL) {
        report_skip_rows(report, omitted);
        for (size_t i = 1; i < profiler->profiles.count; i++)
            report_row (report) {
                type_report_facts(request, &profiler->profiles.items[i]);
                type_report_tables(request, &profiler->tracer.table, &profiler->profiles.items[i]);
            }
    }
}

static bool run(struct request *request)
{
    if (drawing_is_wanted(request))
        return draw_type(request);
    bool is_full = request_flag(request, "full");
    bool has_tree = is_full || request_flag(request, "subclasses");
    CLEANUP(profiler_free) struct profiler profiler = {0};
    size_t omitted = 0;
    struct class class;
    if (!operand_class_or_instance(request, request->arguments[0], &class))
        return false;
    if (has_tree && !class.type)
        return fail(ERROR_UNSUPPORTED, "a classic class keeps no list of subclasses; `obhead "
                                       "referrers` shows the tuples that are their __bases__");
    struct report *report = request->report;
    if (!profiler_start(&profiler, request->python) || !profiler_add(&profiler, &class) ||
        (is_full &&
         !profiler_add_descendants(&profiler, class.type, report_row_limit(report), &omitted)))
        return false;
    vector_for_each (reason, &profiler.damage)
        report_incomplete(report, "%s", *reason);
    type_report_facts(request, profiler.profiles.items);
    if (has_tree && !report_tree(request, class.type))
        return false;

    request_resume(request);
    if (is_full || !has_tree || !report_is_summary(report))
        type_report_tables(request, &profiler.tracer.table, profiler.profiles.items);
    if (is_full)
        report_descendants(request, &profiler, omitted);
    return true;
}

const struct command type_command = {
    .name = "type",
    .arguments = {{"OBJECT", VALUE_OBJECT, REQUIRED}},
    .question = "What is this type (for an instance: its type)?",
    .help = "Shows a type's lineage, flags and sizes; each filled slot with its C function, the\n"
            "class it comes from and the Python function that it calls; and its methods, members,\n"
            "getsets and dict. OBJECT may also be a type's name, whole or without its module.",
    .examples = "obhead type 4711 __main__.order\n"
                "obhead type core.4711 OrderedDict\n"
                "obhead type 4711 BaseException --subclasses",
    .text_rows = 200,
    .options =
        {
            {.name = "subclasses", .help = "show the tree of its subclasses"},
            {.name = "full", .help = "show that tree, and then describe each class in it"},
            DOT_OPTIONS,
        },
    .run = run,
};
