/* The `attrs` command: lists an object's attributes and where each is stored. */
#include "command/objects/summary.h"
#include "command/operand.h"
#include "command/ref.h"
#include "object/attributes/attribute.h"
#include "object/attributes/lookup.h"
#include "object/attributes/path.h"
#include "object/children.h"
#include "object/identifier.h"
#include "runtime/thread_local.h"

enum {
    ROOMY_WIDTH = 100
};

#define STORED_IN                                                          \
    "{_place=inline?inline {_is_narrow?|values }[{_position}]}"            \
    "{_place=dict?__dict__}"                                               \
    "{_place=slot?slot +{_position} of {_owner}}"                          \
    "{_place=member?field +{_position} of {_owner}}"                       \
    "{_place=field?C field +{_position} of {_owner}}"                      \
    "{_place=getter-field?field {_position:+}, by a C getter of {_owner}}" \
    "{_place=getter-entry?dict entry, by a C getter of {_owner}}"          \
    "{_place=class?class {_owner}}"

static const struct column columns[] = {
    {"NAME", "{key?[{name}]|{name}}", 0, STYLE_NAME},
    {"VALUE", "{stored?{stored.repr}|{value?{value.repr}|<{_why_no_value}>}}",
     COLUMN_SHRINKS | COLUMN_FOREMOST, STYLE_PLAIN},
    {"TYPE", "{stored?{stored.type}|{value?{value.type}|{descriptor.type}}}", COLUMN_SHRINKS,
     STYLE_TYPE},
    {"STORED IN", "{_thread?{_thread}|" STORED_IN "}", COLUMN_SHRINKS, STYLE_PLAIN},
    {"AT", "{stored_at?{stored_at}|{location}}", COLUMN_SPARE, STYLE_FAINT},
    {"", "{shadowed?shadowed}", COLUMN_OPTIONAL, STYLE_WARNING},
    {0},
};

static const char *const storage_names[] = {
    [OBHEAD_STORAGE_INLINE] = "inline", [OBHEAD_STORAGE_DICT] = "dict",
    [OBHEAD_STORAGE_SLOT] = "slot",     [OBHEAD_STORAGE_MEMBER] = "member",
    [OBHEAD_STORAGE_CLASS] = "class",   [OBHEAD_STORAGE_DESCRIPTOR] = "descriptor",
};

/* The groups of attributes, in the order in which the table lists them. */
enum group {
    GROUP_OWN_DICT,
    GROUP_OWN_FIELDS,
    GROUP_CLASSES,
    GROUP_COUNT,
};

static const char *storage_name(const struct attribute *attribute)
{
    return attribute->field && !attribute->key ? "field" : storage_names[attribute->storage];
}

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

static const char *backing_name(const struct attribute *attribute)
{
    if (is_field(attribute))
        return "field";
    if (attribute->storage != OBHEAD_STORAGE_DESCRIPTOR ||
        attribute->backing == BACKED_BY_DICT_ENTRY)
        return "dict-entry";
    return attribute->entry.type->kind_id == KIND_GETSET_DESCRIPTOR ? "c-getter" : "descriptor";
}

/* Reports the keys of STORED_IN. */
static void report_place(struct report *report, struct object object,
                         const struct attribute *attribute, const char *owner)
{
    const char *place = storage_name(attribute);
    uint64_t position =
        attribute->storage == OBHEAD_STORAGE_INLINE ? attribute->index : attribute->member.offset;
    if (attribute->storage == OBHEAD_STORAGE_DESCRIPTOR) {
        place = attribute->backing == BACKED_BY_FIELD        ? "getter-field"
                : attribute->backing == BACKED_BY_DICT_ENTRY ? "getter-entry"
                                                             : "class";
        position = attribute->backing_location - object.address;
    }
    /* A narrow terminal cuts cells, and "class __mai…" would tell nothing. */
    bool is_narrow = report_width(report) && report_width(report) < ROOMY_WIDTH;
    const char *dot = owner && is_narrow ? strrchr(owner, '.') : NULL;
    report_string(report, "_place", place);
    report_integer(report, "_position", (int64_t)position);
    report_string(report, "_owner", dot ? dot + 1 : owner);
    report_boolean(report, "_is_narrow", is_narrow);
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

/* A descriptor is never run, but the value that a C getter would only return can be shown. */
static void report_descriptor(struct request *request, struct object object,
                              const struct attribute *attribute, struct repr_budget budget)
{
    struct report *report = request->report;
    struct python *python = request->python;
    const struct type *type = attribute->entry.type;
    bool is_c_getter = type->kind_id == KIND_GETSET_DESCRIPTOR;
    ref_report(request, "descriptor", attribute->entry.address, REPR_BRIEF);
    struct path_end stored = {attribute->backing_value, attribute->backing_location, 0};
    bool is_unmade = is_c_getter && !stored.value.object && !stored.value.repr &&
                     !attribute->shadowed &&
                     !follow_computed_getter(python, object, attribute->name, &stored) &&
                     error_last()->code == ERROR_NOT_FOUND;
    if (stored.value.object || stored.value.repr)
        ref_report_value(request, "stored", &stored.value, budget);
    else if (is_unmade)
        report_string(report, "_why_no_value", "not made yet; a path can go on through it");
    else
        report_format(report, "_why_no_value", "%s, not run",
                      is_c_getter ? "C getter" : type_short_name(type));
    if (stored.value.object || attribute->backing_value.repr)
        report_address(report, "stored_at", stored.location);
}

static void report_attribute(struct request *request, struct object object,
                             const struct attribute *attribute)
{
    struct report *report = request->report;
    struct repr_budget budget =
        request_flag(request, "full") ? REPR_FULL : ref_cell_budget(request);
    const char *owner =
        attribute->owner.address ? class_name(request->python, &attribute->owner) : NULL;
    struct text name = {.bytes = (char *)attribute->name, .length = attribute->name_length};
    if (attribute->key_is_string)
        report_attribute_name(report, "name", name.bytes, name.length);
    else
        report_data_text(report, "name", &name);
    ref_report_value(request, "value", &attribute->value, budget);
    report_string(report, "storage", storage_name(attribute));
    report_string(report, "owner", owner);
    report_address(report, "location", attribute->location);
    report_boolean(report, "shadowed", attribute->shadowed);
    report_string(report, "behind", backing_name(attribute));
    report_place(report, object, attribute, owner);
    if (!attribute->key_is_string)
        ref_report(request, "key", attribute->key, REPR_BRIEF);
    if (attribute->damage)
        report_incomplete(report, "%s", attribute->damage);
    if (attribute->storage == OBHEAD_STORAGE_DESCRIPTOR)
        report_descriptor(request, object, attribute, budget);
    else
        report_string(report, "_why_no_value", attribute->damage ? "unreadable" : "not set");
}

static void report_thread(struct report *report, const struct thread *thread)
{
    if (!report_begin_record(report, "thread", thread)) {
        report_string(report, "_thread", "some thread's dict");
        return;
    }
    SCOPED_TEXT(id);
    thread_format(&id, thread);
    report_integer(report, "id", thread->id);
    report_string(report, "name", thread->name);
    report_end(report);
    report_format(report, "_thread", "thread %s", thread->name ? thread->name : text_string(&id));
}

/* A threading.local has one dict for each thread. */
static bool report_thread_dicts(struct request *request, struct object object)
{
    struct report *report = request->report;
    CLEANUP(thread_dicts_free) struct thread_dicts found = {0};
    if (!thread_dicts_find(request->python, object, &found) && !report_survive(report))
        return false;
    vector_for_each (own, &found.dicts) {
        CLEANUP(attribute_list_free) struct attribute_list list = {0};
        if (!attribute_list_make_with(request->python, object, own->dict, &list))
            return false;
        if (list.damage)
            report_incomplete(report, "%s", list.damage);
        vector_for_each (attribute, &list.attributes)
            report_row_if (report, group_of(object, attribute) == GROUP_OWN_DICT) {
                report_attribute(request, object, attribute);
                report_thread(report, own->thread);
            }
    }
    return true;
}

/* Looking up a name that no object has shows whether code takes part in every lookup. */
static bool report_lookup_code(struct request *request, struct object object)
{
    CLEANUP(lookup_free) struct lookup lookup = {0};
    if (!lookup_get(request->python, object, "", &lookup))
        return report_survive(request->report);
    report_string(request->report, "dynamic",
                  lookup.outcome == OUTCOME_RUNS_CODE ? lookup.reason : NULL);
    report_sentence(request->report, STYLE_FAINT,
                    "{dynamic?getattr() may give more, or other values: {dynamic}.}");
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

    report_paragraph(report);
    report_table (report, "attributes", columns) {
        if (!report_thread_dicts(request, object))
            return false;
        for (enum group group = 0; group < GROUP_COUNT; group++) {
            vector_for_each (attribute, &list.attributes)
                report_row_if (report, group_of(object, attribute) == group &&
                                           (shows_all || is_usually_shown(object, attribute)))
                    report_attribute(request, object, attribute);
        }
    }
    if (!list.damage)
        report_sentence(report, STYLE_FAINT,
                        "{attributes?|No attributes but special ones; --all lists those.}");
    return report_lookup_code(request, object);
}

const struct command attrs_command = {
    .name = "attrs",
    .arguments = {{"OBJECT", VALUE_OBJECT, REQUIRED}},
    .question = "What are its attributes, and where is each stored?",
    .help = "Lists the object's own attributes in the order of vars(), its slots and C fields,\n"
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
