/* The `header` command: shows every field of an object, and explains where its __dict__ is. */
#include "command/objects/summary.h"
#include "command/operand.h"
#include "command/ref.h"
#include "object/children.h"
#include "object/parts/part_value.h"
#include "object/types/struct_match.h"

enum {
    SHOWN_CANDIDATES = 8
};

static const struct column columns[] = {
    {"OFFSET", "{offset}{bit_width?:{bit_offset}}", COLUMN_RIGHT, STYLE_FAINT},
    {"SIZE", "{bit_width?:{bit_width}|{size}}", COLUMN_RIGHT, STYLE_FAINT},
    {"FIELD", "name", 0, STYLE_NAME},
    {"VALUE", "raw", COLUMN_SHRINKS, STYLE_PLAIN},
    {"MEANING", "meaning", COLUMN_SHRINKS, STYLE_PLAIN},
    {0},
};

/* A field may keep a pointer that is no longer in use, so a dead referent is not damage. */
static bool report_referent(struct request *request, struct part_value *meaning)
{
    CLEANUP(repr_free) struct repr repr = {0};
    struct object referent;
    text_append(&meaning->note, meaning->note.length ? " " : "");
    if (!object_open(request->python, meaning->object, &referent) &&
        error_last()->code == ERROR_CORRUPT) {
        text_append(&meaning->note, "(no live object there)");
        return true;
    }
    if (!repr_make(request->python, meaning->object, ref_cell_budget(request), &repr))
        return false;
    ref_report_made(request, "object", meaning->object, &repr);
    if (!report_is_redacted(request->report))
        text_append(&meaning->note, text_string(&repr.text));
    else if (object_open(request->python, meaning->object, &referent))
        text_printf(&meaning->note, "<%s>", repr_class_name(request->python, referent));
    return true;
}

static void report_position(struct report *report, const struct part *part, uint64_t index)
{
    report_integer(report, "offset", part->offset + (int64_t)(index * part->size));
    report_integer(report, "size", (int64_t)part->size);
    SCOPED_TEXT(name);
    text_append(&name, part->name);
    if (part->count && part->role != PART_UNKNOWN)
        text_printf(&name, "[%" PRIu64 "]", index);
    report_verbatim(report, "name", text_string(&name));
    if (part->bit_width) {
        report_integer(report, "bit_offset", part->bit_shift);
        report_integer(report, "bit_width", part->bit_width);
    }
}

/* The header and the pointers say how an object is built. Any other field may be its value. */
static bool holds_data(const struct layout *layout, struct object object, const struct part *part)
{
    struct field last = object.type->itemsize ? layout->var_object.size : layout->object.type;
    bool is_pointer = part->holds == C_OBJECT || part->holds == C_FUNCTION;
    return part->offset > (int64_t)last.offset && !is_pointer;
}

static bool report_field(struct request *request, struct object object,
                         const struct object_parts *parts, const struct part *part, uint64_t index)
{
    struct report *report = request->report;
    CLEANUP(part_value_free) struct part_value meaning = {0};
    report_position(report, part, index);
    if (!part_value_read(request->python, object, parts, part, index, &meaning)) {
        if (!report_survive(request->report))
            return false;
        text_append(meaning.value.length ? &meaning.note : &meaning.value, "<unreadable>");
    }
    if (meaning.object && !report_referent(request, &meaning))
        return false;
    void (*add)(struct report *, const char *, const struct text *) =
        holds_data(request->layout, object, part) ? report_data_text : report_text;
    add(report, "raw", &meaning.value);
    if (meaning.note.length) {
        add(report, "meaning", &meaning.note);
        text_append(&meaning.value, " (");
        text_append(&meaning.value, text_string(&meaning.note));
        text_append(&meaning.value, ")");
    }
    add(report, "value", &meaning.value);
    return text_check(&meaning.value) && text_check(&meaning.note);
}

static bool report_fields(struct request *request, struct object object,
                          const struct object_parts *parts)
{
    struct report *report = request->report;
    report_paragraph(report);
    report_table (report, "fields", columns)
        vector_for_each (part, &parts->parts) {
            uint64_t count = max_u64(part->count, 1);
            for (uint64_t index = 0; index < count; index++) {
                if (!report_begin_row(report)) {
                    report_skip_rows(report, count - index - 1);
                    break;
                }
                if (!report_field(request, object, parts, part, index))
                    return false;
                report_end(report);
            }
        }
    return true;
}

static void explain_negative_offset(struct text *out, struct object object,
                                    const struct object_parts *parts)
{
    const struct type *type = object.type;
    uint64_t count = parts->form.item_count;
    uint64_t end = type->basicsize + count * type->itemsize;
    text_printf(out,
                "tp_dictoffset is %" PRId64 ", counted from the end of the object:\n"
                "tp_basicsize %" PRIu64 " + %s %" PRIu64 " * tp_itemsize %" PRIu64 " = %" PRIu64
                ", rounded up to %" PRIu64 "; %" PRIu64 " - %" PRId64 " = +%" PRId64 ".",
                type->dictoffset, type->basicsize,
                type->kind_id == KIND_INTEGER ? "abs(ob_size)" : "ob_size", count, type->itemsize,
                end, align_up(end, WORD), align_up(end, WORD), -type->dictoffset,
                parts->dict.offset);
}

static void explain_managed(struct text *out, const struct python *python, struct object object,
                            const struct dict_place *place)
{
    text_printf(
        out,
        "The type has Py_TPFLAGS_MANAGED_DICT: the dict's word is in the pre-header, at %" PRId64
        ".",
        place->offset);
    if (python->features.values == VALUES_OWN_WORD)
        text_append(
            out, "\nUntil there is a dict, the word before it points to an array of the values.");
    else if (python->features.values == VALUES_TAGGED)
        text_append(
            out,
            "\nUntil there is a dict, it points to an array of the values, with its low bit set.");
    else if (place->kind == OBHEAD_DICT_INLINE)
        text_printf(
            out,
            "\nIt has Py_TPFLAGS_INLINE_VALUES too: the values follow tp_basicsize, at +%" PRIu64
            ".",
            object.type->basicsize);
    else if (object.type->has_inline_values)
        text_append(out, "\nThis instance has given up its inline values for a dict of its own.");
}

static void explain_dict(struct request *request, struct object object,
                         const struct object_parts *parts)
{
    const struct dict_place *place = &parts->dict;
    SCOPED_TEXT(reason);
    if (place->kind == OBHEAD_DICT_NONE)
        text_append(&reason,
                    "tp_dictoffset is 0: it has no __dict__, and takes no new attributes.");
    else if (place->kind == OBHEAD_DICT_NEGATIVE_OFFSET)
        explain_negative_offset(&reason, object, parts);
    else if (place->kind != OBHEAD_DICT_OFFSET)
        explain_managed(&reason, request->python, object, place);
    else if (place->location != object.address + (uint64_t)place->offset)
        text_append(
            &reason,
            "A static builtin type leaves tp_dict NULL: each interpreter keeps a __dict__ for it.");
    else if (object.type->dictoffset)
        text_printf(&reason,
                    "tp_dictoffset is %" PRId64 ": the word at +%" PRId64 " points to __dict__.",
                    place->offset, place->offset);
    else
        text_printf(&reason,
                    "A classic object keeps its __dict__ at +%" PRId64
                    ", whatever tp_dictoffset says.",
                    place->offset);

    report_text(request->report, "dict_reason", &reason);
    report_sentence(request->report, STYLE_PLAIN, "\n{dict_reason:lines}");
}

/* Says why some of the object's bytes have no names, and how to name them. */
static void explain_unknown(struct request *request, const struct struct_match *match)
{
    struct report *report = request->report;
    report_list (report, "struct_candidates")
        vector_for_each (candidate, &match->candidates)
            report_string(report, NULL, (*candidate)->name);
    size_t shown = min_u64(match->candidates.count, SHOWN_CANDIDATES);
    report_list (report, "_shown")
        for (size_t i = 0; i < shown; i++)
            report_string(report, NULL, match->candidates.items[i]->name);
    report_integer(report, "_more", (int64_t)(match->candidates.count - shown));
    report_string(report, "_type", type_name(request->python, match->type));
    if (match->module && !match->has_debug_info)
        report_string(report, "_stripped", module_path(match->module));
    report_sentence(
        report, STYLE_WARNING,
        "The C struct of {_type} is not known"
        "{_stripped?: {_stripped} has no debug info; build it with -g|; name it with --as}"
        "{_shown?. These would fit: {_shown}}{_more? and {_more} more}.");
}

/* A NULL `*declaration` leaves the choice to the object's kind. */
static bool choose_struct(struct request *request, struct object object, struct struct_match *match,
                          const struct c_struct **declaration)
{
    const char *name = request_option(request, "as");
    if (name)
        return (*declaration = struct_match_named(request->python, object.type, name)) != NULL;
    if (!struct_match_find(request->python, object.type, match))
        return false;
    *declaration = match->certain;

    /* If its own struct is unknown, the object still starts with the struct of a base. */
    for (const struct type *type = match->type; type && type->base && !*declaration;) {
        CLEANUP(struct_match_free) struct struct_match of_base = {0};
        if (!struct_match_find(request->python, type->base, &of_base))
            return false;
        *declaration = of_base.certain;
        type = of_base.type;
    }
    return true;
}

/* DWARF is slow to read, so the process resumes meanwhile and the object is found again. */
static bool open_with_dwarf_read(struct request *request, struct object *object)
{
    CLEANUP(struct_match_free) struct struct_match match = {0};
    const struct c_struct *declaration = NULL;
    if (!operand_object(request, request->arguments[0], object))
        return false;
    if (!request_is_live(request) ||
        !(request_option(request, "as") || struct_match_type(request->python, object->type)))
        return true;
    request_resume(request);
    return choose_struct(request, *object, &match, &declaration) && request_pause_again(request) &&
           operand_object(request, request->arguments[0], object);
}

static bool has_unknown_part(const struct object_parts *parts)
{
    vector_for_each (part, &parts->parts) {
        if (part->role == PART_UNKNOWN)
            return true;
    }
    return false;
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    struct object object;
    CLEANUP(object_parts_free) struct object_parts parts = {0};
    CLEANUP(struct_match_free) struct struct_match match = {0};
    const struct c_struct *declaration = NULL;
    if (!open_with_dwarf_read(request, &object) ||
        !choose_struct(request, object, &match, &declaration) ||
        !object_parts_read(request->python, object, declaration, &parts) ||
        !summary_report(request, object))
        return false;

    report_string(report, "struct", parts.form.declaration->name);
    uint64_t before = parts.prefix.preheader + parts.prefix.gc_head;
    report_integer_or_null(report, "size", !parts.damage, (int64_t)(before + parts.form.size));
    if (parts.damage) {
        report_incomplete(report, "%s", parts.damage);
        return report_fields(request, object, &parts);
    }
    report_integer(report, "_before", (int64_t)before);
    report_sentence(
        report, STYLE_FAINT,
        "{size} bytes{_before?, {_before} of them before its address}; starts as {struct}");
    if (match.type && !match.certain && has_unknown_part(&parts))
        explain_unknown(request, &match);
    if (!report_fields(request, object, &parts))
        return false;
    explain_dict(request, object, &parts);
    return true;
}

const struct command header_command = {
    .name = "header",
    .arguments = {{"OBJECT", VALUE_OBJECT, REQUIRED}},
    .question = "What is at each byte of it, and where is its __dict__?",
    .help = "Lists every byte of the object: the pre-header and GC head before its address, the\n"
            "reference count, the fields of its C struct, its slots and its inline values. Then\n"
            "says how the place of its __dict__ follows from its type. An extension's struct is\n"
            "taken from its DWARF where that leaves no doubt.",
    .examples = "obhead header 4711 __main__.order\n"
                "obhead header core.4711 0x7f3a1c2b4e50 --limit 0",
    .text_rows = 200,
    .options = {{.name = "as", .value = "STRUCT", .help = "read the object as this C struct"}},
    .run = run,
};
