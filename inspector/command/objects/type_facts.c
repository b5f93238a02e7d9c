/* The opening of `type`: one labelled line for each fact. */
#include "command/objects/type_profile.h"
#include "object/types/flags.h"

static void begin_fact(struct report *report, const char *label)
{
    report_span(report, STYLE_FAINT, "%-15s", label);
}

static void report_names(struct report *report, const char *key, const char *label,
                         const name_list *names)
{
    report_begin_list(report, key);
    vector_for_each (name, names)
        report_string(report, NULL, *name);
    report_end(report);
    if (!names->count || !label)
        return;
    begin_fact(report, label);
    vector_for_each (name, names)
        report_span(report, STYLE_PLAIN, "%s%s", name == names->items ? "" : ", ", *name);
    report_line_end(report);
}

static const struct {
    const char *key;
    const char *phrase;
} origins[] = {
    [ORIGIN_STATIC] = {"static", "static type"},
    [ORIGIN_SPEC] = {"spec", "heap type, made in C"},
    [ORIGIN_CLASS] = {"class", "heap type, made in Python"},
    [ORIGIN_CLASSIC] = {"classic", "classic class"},
};

static void report_title(struct report *report, const struct type_profile *profile)
{
    const struct type *type = profile->type;
    bool is_ready = !type || (type->flags & TYPE_FLAG_READY);
    kept_ref_report(report, "object", &profile->object);
    report_string(report, "name", profile->name);
    report_string(report, "origin", origins[profile->origin].key);
    report_boolean(report, "ready", is_ready);
    report_span(report, STYLE_TYPE, "%s", profile->name);
    report_line(report, STYLE_PLAIN, " at " ADDRESS "    %s", profile->object.address,
                origins[profile->origin].phrase);
    if (!is_ready)
        report_line(report, STYLE_WARNING,
                    "Not ready: PyType_Ready() has not run, so it has inherited nothing yet.");
    report_line_end(report);
}

static void report_lineage(struct report *report, const struct type_profile *profile)
{
    const name_list *metatypes = &profile->metatypes;
    report_string(report, "metatype", metatypes->count ? metatypes->items[0] : NULL);
    report_names(report, "metatypes", NULL, metatypes);
    if (metatypes->count) {
        begin_fact(report, "instance of");
        vector_for_each (name, metatypes)
            report_span(report, STYLE_PLAIN, "%s, an instance of ", *name);
        report_line(report, STYLE_PLAIN, "itself");
    }
    report_names(report, "bases", "bases", &profile->bases);
    report_names(report, "mro", "mro", &profile->mro);
    report_string(report, "base", profile->base);
    if (profile->base_damage) {
        begin_fact(report, "tp_base");
        report_line(report, STYLE_WARNING, "<damaged: %s>", profile->base_damage);
    } else if (profile->base && profile->bases.count != 1) {
        begin_fact(report, "tp_base");
        report_line(report, STYLE_PLAIN, "%s, whose fields its instances start with",
                    profile->base);
    }
}

static bool report_flags(struct request *request, const struct type *type)
{
    struct report *report = request->report;
    report_integer(report, "flags", (int64_t)type->flags);
    report_begin_list(report, "flag_names");
    for (uint64_t rest = type->flags; rest; rest &= rest - 1) {
        const char *name =
            flag_name(request->python, FLAGS_OF_TYPE, (unsigned)__builtin_ctzll(rest));
        if (name)
            report_string(report, NULL, name);
    }
    report_end(report);

    SCOPED_TEXT(names);
    flags_append(request->python, FLAGS_OF_TYPE, type->flags, &names);
    begin_fact(report, "tp_flags");
    report_line(report, STYLE_PLAIN, "0x%" PRIx64 "%s%s", type->flags, type->flags ? ": " : "",
                text_string(&names));
    return text_check(&names);
}

static void report_sizes(struct report *report, const struct type *type)
{
    uint32_t before = type->prefix.preheader + type->prefix.gc_head;
    report_integer(report, "basicsize", (int64_t)type->basicsize);
    report_integer(report, "itemsize", (int64_t)type->itemsize);
    report_integer(report, "prefix_size", before);
    begin_fact(report, "instances");
    report_span(report, STYLE_PLAIN, "%" PRIu64 " bytes (tp_basicsize)", type->basicsize);
    if (type->itemsize)
        report_span(report, STYLE_PLAIN, ", %" PRIu64 " for each item (tp_itemsize)",
                    type->itemsize);
    if (type->has_inline_values)
        report_span(report, STYLE_PLAIN, ", inline values after those");
    if (before)
        report_span(report, STYLE_PLAIN, ", and %u before the address", before);
    report_line_end(report);
}

static const char *describe_dict(struct report *report, const struct type *type)
{
    int64_t preheader = -(int64_t)(type->prefix.preheader + type->prefix.gc_head);
    if (type->has_managed_dict) {
        report_span(report, STYLE_PLAIN, "managed, at %" PRId64, preheader + PREHEADER_DICT);
        if (type->has_inline_values)
            report_span(report, STYLE_PLAIN, "; the values start inline, at +%" PRIu64,
                        type->basicsize);
        return type->has_inline_values ? "inline" : "managed";
    }
    if (type->dictoffset < 0) {
        report_span(report, STYLE_PLAIN, "counted back from the end of the items");
        return "negative-offset";
    }
    if (type->dictoffset)
        report_span(report, STYLE_PLAIN, "at +%" PRId64, type->dictoffset);
    else
        report_span(report, STYLE_PLAIN, "none");
    return type->dictoffset ? "offset" : "none";
}

static void report_offsets(struct report *report, const struct type *type)
{
    report_integer(report, "dictoffset", type->dictoffset);
    begin_fact(report, "  __dict__");
    report_string(report, "instance_dict", describe_dict(report, type));
    report_line(report, STYLE_FAINT, " (tp_dictoffset %" PRId64 ")", type->dictoffset);

    int64_t weaklist = object_weaklist_offset((struct object){.type = type});
    report_integer(report, "weaklistoffset", type->weaklistoffset);
    begin_fact(report, "  weak list");
    if (weaklist)
        report_span(report, STYLE_PLAIN, "%sat %+" PRId64,
                    type->has_managed_weaklist ? "managed, " : "", weaklist);
    else
        report_span(report, STYLE_PLAIN, "none, so no weak references");
    report_line(report, STYLE_FAINT, " (tp_weaklistoffset %" PRId64 ")", type->weaklistoffset);
}

static void report_doc(struct report *report, const struct type_profile *profile)
{
    report_string(report, "doc", profile->doc);
    if (profile->doc_is_cut)
        report_boolean(report, "doc_cut", true);
    if (!profile->doc || !*profile->doc)
        return;
    const char *start = profile->doc + strspn(profile->doc, " \n");
    size_t length = strcspn(start, "\n");
    begin_fact(report, "tp_doc");
    report_line(report, STYLE_PLAIN, "%.*s%s", (int)length, start,
                start[length] || profile->doc_is_cut ? " …" : "");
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

/* Text has the numbers that are set. `header` shows the pointers. */
static void report_fields(struct request *request, const struct type_profile *profile)
{
    struct report *report = request->report;
    bool has_line = false;
    report_begin_record(report, "fields");
    vector_for_each (field, &profile->fields) {
        const struct c_member *member = field->member;
        if (member->holds != C_SIGNED && member->holds != C_UNSIGNED) {
            report_address(report, member->name, field->value);
            continue;
        }
        report_integer(report, member->name, (int64_t)field->value);
        if (!field->value || has_own_line(request->layout, member))
            continue;
        if (!has_line)
            begin_fact(report, "other fields");
        report_span(report, STYLE_PLAIN, "%s%s %" PRId64, has_line ? ", " : "", member->name,
                    (int64_t)field->value);
        has_line = true;
    }
    report_end(report);
    if (has_line)
        report_line_end(report);
}

static void report_dict_place(struct report *report, const struct type_profile *profile)
{
    report_address(report, "dict_address", profile->dict);
    report_boolean(report, "dict_per_interpreter", profile->dict_is_per_interpreter);
    if (!profile->dict)
        return;
    begin_fact(report, "own dict");
    report_line(report, STYLE_PLAIN, "at " ADDRESS "%s", profile->dict,
                profile->dict_is_per_interpreter ? ", kept by the main interpreter" : "");
}

static void report_no_type_fields(struct report *report)
{
    static const char *const keys[] = {"flags", "basicsize", "itemsize", "dictoffset"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        report_null(report, keys[i]);
}

bool profile_report_facts(struct request *request, const struct type_profile *profile)
{
    struct report *report = request->report;
    const struct type *type = profile->type;
    report_title(report, profile);
    report_lineage(report, profile);
    report_dict_place(report, profile);
    if (!type) {
        report_no_type_fields(report);
        return true;
    }
    report_string(report, "tp_name", type->c_name);
    report_doc(report, profile);
    if (!report_flags(request, type))
        return false;
    report_fields(request, profile);
    report_sizes(report, type);
    report_offsets(report, type);
    if (profile->shared_keys)
        report_names(report, "shared_keys", "  shared keys", &profile->shared_names);
    else
        report_null(report, "shared_keys");
    return true;
}
