/* The start of the `type` command's report: a labelled line for each fact about the class. */
#include "command/objects/type_report.h"
#include "object/types/flags.h"

enum {
    LABEL_WIDTH = 15
};

static const char title[] =
    "{name@type} at {object.address}    {origin=static?static type}{origin=classic?classic class}"
    "{origin=spec?heap type, made in C}{origin=class?heap type, made in Python}\n"
    "{ready@warning?|Not ready: PyType_Ready() has not run, so it has inherited nothing yet.\n}\n";

static const struct labelled class_lines[] = {
    {"instance of", "{metatypes?{metatypes* {}, an instance of |}itself}"},
    {"bases", "{bases}"},
    {"mro", "{mro}"},
    {"tp_base", "{_base_damage?{@warning <damaged: {_base_damage}>}|"
                "{bases:count=1?|{base?{base}, whose fields its instances start with}}}"},
    {"own dict",
     "{dict_address?at {dict_address}}{dict_per_interpreter?, kept by the main interpreter}"},
    {0},
};

static const struct labelled type_lines[] = {
    {"tp_doc", "{_doc_start}{_doc_goes_on? …}"},
    {"tp_flags", "{flags:x}{flags?: {_flags}}"},
    {"other fields", "{_numbers* {name} {value}}"},
    {"instances",
     "{basicsize} bytes (tp_basicsize){itemsize?, {itemsize} for each item (tp_itemsize)}"
     "{instance_dict=inline?, inline values after those}"
     "{prefix_size?, and {prefix_size} before the address}"},
    {"  __dict__", "{_managed_at?managed, at {_managed_at}}{instance_dict=none?none}"
                   "{instance_dict=inline?; the values start inline, at +{basicsize}}"
                   "{instance_dict=negative-offset?counted back from the end of the items}"
                   "{instance_dict=offset?at +{dictoffset}} {@faint (tp_dictoffset {dictoffset})}"},
    {"  weak list",
     "{_weaklist?{_weaklist_is_managed?managed, }at {_weaklist:+}|none, so no weak references}"
     " {@faint (tp_weaklistoffset {weaklistoffset})}"},
    {"  shared keys", "{shared_keys}"},
    {0},
};

static void report_class(struct report *report, const struct type_profile *profile)
{
    static const char *const origins[] = {[ORIGIN_STATIC] = "static",
                                          [ORIGIN_SPEC] = "spec",
                                          [ORIGIN_CLASS] = "class",
                                          [ORIGIN_CLASSIC] = "classic"};
    const name_list *metatypes = &profile->metatypes;
    report_record (report, "object")
        ref_add_kept(report, &profile->object);
    report_string(report, "name", profile->name);
    report_string(report, "origin", origins[profile->origin]);
    report_boolean(report, "ready", !profile->type || (profile->type->flags & TYPE_FLAG_READY));
    report_string(report, "metatype", metatypes->count ? metatypes->items[0] : NULL);
    report_strings(report, "metatypes", metatypes->items, metatypes->count);
    report_strings(report, "bases", profile->bases.items, profile->bases.count);
    report_strings(report, "mro", profile->mro.items, profile->mro.count);
    report_string(report, "base", profile->base);
    report_string(report, "_base_damage", profile->base_damage);
    report_address(report, "dict_address", profile->dict);
    report_boolean(report, "dict_per_interpreter", profile->dict_is_per_interpreter);
}

static void report_doc(struct report *report, const struct type_profile *profile)
{
    report_data(report, "doc", profile->doc);
    if (profile->doc_is_cut)
        report_boolean(report, "doc_cut", true);
    if (!profile->doc)
        return;
    const char *start = profile->doc + strspn(profile->doc, " \n");
    struct text first_line = {.bytes = (char *)start, .length = strcspn(start, "\n")};
    report_data_text(report, "_doc_start", &first_line);
    report_boolean(report, "_doc_goes_on", start[first_line.length] || profile->doc_is_cut);
}

static void report_flags(struct request *request, const struct type *type)
{
    struct report *report = request->report;
    SCOPED_TEXT(names);
    flags_append(request->python, FLAGS_OF_TYPE, type->flags, &names);
    report_integer(report, "flags", (int64_t)type->flags);
    report_text(report, "_flags", &names);
    report_list (report, "flag_names")
        for (uint64_t rest = type->flags; rest; rest &= rest - 1) {
            const char *name =
                flag_name(request->python, FLAGS_OF_TYPE, (unsigned)__builtin_ctzll(rest));
            if (name)
                report_string(report, NULL, name);
        }
}

static bool has_own_line(const struct layout *layout, const struct c_member *member)
{
    struct field shown[] = {layout->type.basicsize, layout->type.itemsize, layout->type.flags,
                            layout->type.dictoffset, layout->type.weaklistoffset};
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        if (shown[i].offset == member->offset)
            return true;
    }
    return false;
}

static bool is_number(const struct c_member *member)
{
    return member->holds == C_SIGNED || member->holds == C_UNSIGNED;
}

/* The sentence has only the numbers that are set. `header` shows the pointers. */
static void report_fields(struct request *request, const struct type_profile *profile)
{
    struct report *report = request->report;
    report_map (report, "fields")
        vector_for_each (field, &profile->fields) {
            if (is_number(field->member))
                report_integer(report, field->member->name, (int64_t)field->value);
            else
                report_address(report, field->member->name, field->value);
        }
    report_list (report, "_numbers")
        vector_for_each (field, &profile->fields) {
            if (!is_number(field->member) || !field->value ||
                has_own_line(request->layout, field->member))
                continue;
            report_record (report, NULL) {
                report_string(report, "name", field->member->name);
                report_integer(report, "value", (int64_t)field->value);
            }
        }
}

static const char *instance_dict_kind(const struct type *type)
{
    if (type->has_managed_dict)
        return type->has_inline_values ? "inline" : "managed";
    if (type->dictoffset < 0)
        return "negative-offset";
    return type->dictoffset ? "offset" : "none";
}

static void report_instance_layout(struct report *report, const struct type *type)
{
    int64_t before = type->prefix.preheader + type->prefix.gc_head;
    report_integer(report, "basicsize", (int64_t)type->basicsize);
    report_integer(report, "itemsize", (int64_t)type->itemsize);
    report_integer(report, "prefix_size", before);
    report_integer(report, "dictoffset", type->dictoffset);
    report_string(report, "instance_dict", instance_dict_kind(type));
    report_integer_or_null(report, "_managed_at", type->has_managed_dict, PREHEADER_DICT - before);
    report_integer(report, "weaklistoffset", type->weaklistoffset);
    report_integer(report, "_weaklist", object_weaklist_offset((struct object){.type = type}));
    report_boolean(report, "_weaklist_is_managed", type->has_managed_weaklist);
}

void type_report_facts(struct request *request, const struct type_profile *profile)
{
    static const char *const type_keys[] = {"flags", "basicsize", "itemsize", "dictoffset"};
    struct report *report = request->report;
    const struct type *type = profile->type;
    report_class(report, profile);
    report_paragraph(report);
    report_sentence(report, STYLE_PLAIN, title);
    report_labelled(report, STYLE_FAINT, LABEL_WIDTH, class_lines);
    if (!type) {
        for (size_t i = 0; i < COUNT_OF(type_keys); i++)
            report_null(report, type_keys[i]);
        return;
    }
    report_string(report, "tp_name", type->c_name);
    report_doc(report, profile);
    report_flags(request, type);
    report_fields(request, profile);
    report_instance_layout(report, type);
    if (profile->shared_keys)
        report_list (report, "shared_keys")
            vector_for_each (name, &profile->shared_names)
                report_attribute_name(report, NULL, *name, strlen(*name));
    else
        report_null(report, "shared_keys");
    report_labelled(report, STYLE_FAINT, LABEL_WIDTH, type_lines);
}
