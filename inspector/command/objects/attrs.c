#include "command/objects/commands.h"
#include "command/objects/summary.h"
#include "command/operand.h"
#include "command/ref.h"
#include "object/attributes/attribute.h"
#include "object/attributes/lookup.h"
#include "object/attributes/path.h"
#include "object/children.h"
#include "runtime/thread_local.h"

enum {
    ROOMY_WIDTH = 100
};

static const struct column columns[] = {
    {"NAME", "name", 0, STYLE_NAME},
    {"VALUE", "value.repr", COLUMN_SHRINKS | COLUMN_FOREMOST, STYLE_PLAIN},
    {"TYPE", "value.type", COLUMN_SHRINKS, STYLE_TYPE},
    {"STORED IN", "storage", COLUMN_SHRINKS, STYLE_PLAIN},
    {"AT", "location", COLUMN_SPARE, STYLE_FAINT},
    {"", "shadowed", COLUMN_OPTIONAL, STYLE_WARNING},
    {0},
};

static const char *const storage_names[] = {
    [OBHEAD_STORAGE_INLINE] = "inline", [OBHEAD_STORAGE_DICT] = "dict",
    [OBHEAD_STORAGE_SLOT] = "slot",     [OBHEAD_STORAGE_MEMBER] = "member",
    [OBHEAD_STORAGE_CLASS] = "class",   [OBHEAD_STORAGE_DESCRIPTOR] = "descriptor",
};

/* The table lists these one after the other. */
enum group {
    GROUP_OWN_DICT,
    GROUP_OWN_FIELDS,
    GROUP_CLASSES,
    GROUP_COUNT,
};

static bool is_field(const struct attribute *attribute)
{
    return attribute->storage == OBHEAD_STORAGE_SLOT ||
           attribute->storage == OBHEAD_STORAGE_MEMBER || attribute->backing == BACKED_BY_FIELD;
}

static enum group group_of(struct object object, const struct attribute *attribute)
{
    if (!attribute->from_type)
        return !attribute->owner.address || attribute->owner.address == object.address
                   ? GROUP_OWN_DICT
                   : GROUP_CLASSES;
    return is_field(attribute) && !is_class(object) ? GROUP_OWN_FIELDS : GROUP_CLASSES;
}

static bool is_usually_shown(struct object object, const struct attribute *attribute)
{
    return group_of(object, attribute) == GROUP_OWN_DICT ||
           attribute->storage == OBHEAD_STORAGE_SLOT ||
           !is_dunder(attribute->name, attribute->name_length);
}

static const char *what_stands_behind(const struct attribute *attribute)
{
    if (is_field(attribute))
        return "field";
    if (attribute->storage != OBHEAD_STORAGE_DESCRIPTOR ||
        attribute->backing == BACKED_BY_DICT_ENTRY)
        return "dict-entry";
    return attribute->entry.type->kind_id == KIND_GETSET_DESCRIPTOR ? "c-getter" : "descriptor";
}

static bool is_narrow(const struct report *report)
{
    return report_width(report) && report_width(report) < ROOMY_WIDTH;
}

/* Where cells get cut, "class __mai…" would tell nothing. */
static const char *fit_class_name(const struct report *report, const char *name)
{
    const char *dot = name ? strrchr(name, '.') : NULL;
    return dot && is_narrow(report) ? dot + 1 : name;
}

static void describe_storage(struct report *report, struct object object,
                             const struct attribute *attribute, const char *owner)
{
    int64_t offset = (int64_t)(attribute->backing_location - object.address);
    if (attribute->storage == OBHEAD_STORAGE_INLINE)
        report_cell(report, "storage", "inline %s[%" PRIu64 "]", is_narrow(report) ? "" : "values ",
                    attribute->index);
    else if (attribute->storage == OBHEAD_STORAGE_DICT)
        report_cell(report, "storage", "__dict__");
    else if (attribute->storage == OBHEAD_STORAGE_SLOT)
        report_cell(report, "storage", "slot +%" PRIu64 " of %s", attribute->member.offset, owner);
    else if (attribute->storage == OBHEAD_STORAGE_MEMBER)
        report_cell(report, "storage", "field +%" PRIu64 " of %s", attribute->member.offset, owner);
    else if (attribute->backing == BACKED_BY_FIELD)
        report_cell(report, "storage", "field %+" PRId64 ", by a C getter of %s", offset, owner);
    else if (attribute->backing == BACKED_BY_DICT_ENTRY)
        report_cell(report, "storage", "dict entry, by a C getter of %s", owner);
    else
        report_cell(report, "storage", "class %s", owner);
}

static bool report_stored(struct request *request, struct path_end stored,
                          struct repr_budget budget)
{
    struct report *report = request->report;
    if (!stored.value.object) {
        report_cell(report, "value.repr", "%s", stored.value.repr);
        report_cell(report, "value.type", "%s", stored.value.type_name);
        return ref_report_value(request, "stored", &stored.value, budget);
    }
    /* Text has one column for both keys. */
    if (!ref_report(request, report_is_json(report) ? "stored" : "value", stored.value.object,
                    budget))
        return false;
    report_address(report, "stored_at", stored.location);
    if (stored.location)
        report_cell(report, "location", ADDRESS, stored.location);
    return true;
}

/* Leaves `end` zeroed unless the name is one such as gi_frame or shape, which a path can follow. */
static bool follow_computed_getter(struct python *python, struct object object, const char *name,
                                   struct path_end *end)
{
    SCOPED_TEXT(step);
    text_printf(&step, ".%s", name);
    const char *path = text_string(&step);
    return path_take_computed_steps(&(struct path_walk){python, path, 0, path, object, false, end});
}

/* Its code is never run, but what a C getter would merely hand out can be shown. */
static bool report_descriptor(struct request *request, struct object object,
                              const struct attribute *attribute, struct repr_budget budget)
{
    struct report *report = request->report;
    struct python *python = request->python;
    const struct type *type = attribute->entry.type;
    bool is_c_getter = type->kind_id == KIND_GETSET_DESCRIPTOR;
    if (!ref_report(request, "descriptor", attribute->entry.address, REPR_BRIEF))
        return false;
    struct path_end stored = {{.object = attribute->backing_value}, attribute->backing_location, 0};
    bool is_unmade = is_c_getter && !stored.value.object && !attribute->shadowed &&
                     !follow_computed_getter(python, object, attribute->name, &stored) &&
                     error_last()->code == ERROR_NOT_FOUND;
    if (stored.value.object || stored.value.repr)
        return report_stored(request, stored, budget);
    if (is_unmade)
        report_cell(report, "value.repr", "<not made yet; a path can go on through it>");
    else
        report_cell(report, "value.repr", "<%s, not run>",
                    is_c_getter ? "C getter" : type_short_name(type));
    report_cell(report, "value.type", "%s", type_name(python, type));
    return true;
}

static bool report_attribute(struct request *request, struct object object,
                             const struct attribute *attribute)
{
    struct report *report = request->report;
    struct repr_budget budget =
        request_flag(request, "full") ? REPR_FULL : ref_cell_budget(request);
    const char *owner =
        attribute->owner.address ? class_name(request->python, &attribute->owner) : NULL;
    struct text name = {.bytes = (char *)attribute->name, .length = attribute->name_length};
    report_text(report, "name", &name);
    if (!ref_report_value(request, "value", &attribute->value, budget))
        return false;
    report_string(report, "storage", storage_names[attribute->storage]);
    report_string(report, "owner", owner);
    report_address(report, "location", attribute->location);
    report_boolean(report, "shadowed", attribute->shadowed);
    report_string(report, "behind", what_stands_behind(attribute));
    report_cell(report, "shadowed", "%s", attribute->shadowed ? "shadowed" : "");
    describe_storage(report, object, attribute, fit_class_name(report, owner));

    if (!attribute->key_is_string) {
        report_cell(report, "name", "[%s]", attribute->name);
        if (!ref_report(request, "key", attribute->key, REPR_BRIEF))
            return false;
    }
    if (attribute->damage)
        report_incomplete(report, "%s", attribute->damage);
    if (attribute->storage == OBHEAD_STORAGE_DESCRIPTOR)
        return report_descriptor(request, object, attribute, budget);
    if (!attribute->value.object && !attribute->value.repr)
        report_cell(report, "value.repr", attribute->damage ? "<unreadable>" : "<not set>");
    return true;
}

static void report_thread(struct report *report, const struct thread *thread)
{
    if (!thread) {
        report_null(report, "thread");
        report_cell(report, "storage", "some thread's dict");
        return;
    }
    SCOPED_TEXT(id);
    thread_format(&id, thread);
    report_begin_record(report, "thread");
    report_integer(report, "id", thread->id);
    report_string(report, "name", thread->name);
    report_end(report);
    report_cell(report, "storage", "thread %s", thread->name ? thread->name : text_string(&id));
}

static bool report_thread_dict(struct request *request, struct object object,
                               const struct thread_dict *own, uint64_t *count)
{
    CLEANUP(attribute_list_free) struct attribute_list list = {0};
    if (!attribute_list_make_with(request->python, object, own->dict, &list))
        return false;
    if (list.damage)
        report_incomplete(request->report, "%s", list.damage);
    vector_for_each (attribute, &list.attributes) {
        if (group_of(object, attribute) != GROUP_OWN_DICT)
            continue;
        ++*count;
        if (!report_begin_row(request->report))
            continue;
        if (!report_attribute(request, object, attribute))
            return false;
        report_thread(request->report, own->thread);
        report_end(request->report);
    }
    return true;
}

static bool report_thread_dicts(struct request *request, struct object object, uint64_t *count)
{
    CLEANUP(thread_dicts_free) struct thread_dicts found = {0};
    if (!thread_dicts_find(request->python, object, &found) && !request_survive(request))
        return false;
    vector_for_each (own, &found.dicts)
        if (!report_thread_dict(request, object, own, count))
            return false;
    return true;
}

/* A name that nothing has brings out the code that takes part in a get. */
static bool report_lookup_code(struct request *request, struct object object)
{
    CLEANUP(lookup_free) struct lookup lookup = {0};
    if (!lookup_get(request->python, object, "", &lookup))
        return request_survive(request);
    bool runs_code = lookup.outcome == OUTCOME_RUNS_CODE;
    report_string(request->report, "dynamic", runs_code ? lookup.reason : NULL);
    if (runs_code)
        report_line(request->report, STYLE_FAINT, "getattr() may give more, or other values: %s.",
                    lookup.reason);
    return true;
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    bool shows_all = request_flag(request, "all");
    struct object object;
    CLEANUP(attribute_list_free) struct attribute_list list = {0};
    if (!operand_object(request, request->arguments[0], &object) ||
        !attribute_list_make(request->python, object, NULL, &list) ||
        !summary_report(request, object))
        return false;
    if (list.damage)
        report_incomplete(report, "%s", list.damage);

    uint64_t count = 0;
    report_line_end(report);
    report_begin_table(report, "attributes", columns);
    if (!report_thread_dicts(request, object, &count))
        return false;
    for (enum group group = 0; group < GROUP_COUNT; group++) {
        vector_for_each (attribute, &list.attributes) {
            if (group_of(object, attribute) != group ||
                !(shows_all || is_usually_shown(object, attribute)))
                continue;
            count++;
            if (!report_begin_row(report))
                continue;
            if (!report_attribute(request, object, attribute))
                return false;
            report_end(report);
        }
    }
    report_end(report);
    if (!count && !list.damage)
        report_line(report, STYLE_FAINT, "No attributes but special ones; --all lists those.");
    return report_lookup_code(request, object);
}

const struct command attrs_command = {
    .name = "attrs",
    .arguments = {{"OBJECT", VALUE_OBJECT, REQUIRED}},
    .question = "Which attributes has it, and where does each live?",
    .help = "Lists the object's own attributes in the order of vars(), its slots and C members,\n"
            "then what its classes give it, along the MRO. AT is the address of the word that\n"
            "holds the value. A property is named and never run.",
    .examples = "obhead attrs 4711 __main__.order\n"
                "obhead attrs core.4711 \"shop.orders.CACHE['k'][-1]\" --all",
    .text_rows = 200,
    .options =
        {
            {.name = "all", .help = "add the special attributes of its classes"},
            {.name = "full", .help = "do not cut the values"},
        },
    .run = run,
};
