#include "base/utf8.h"
#include "command/objects/commands.h"
#include "command/operand.h"
#include "command/ref.h"
#include "object/children.h"
#include "object/string.h"

static void write_content(struct report *report, const void *bytes, size_t length)
{
    if (report_is_json(report))
        report_append_string(report, bytes, length);
    else
        report_raw(report, bytes, length);
}

static bool write_as_utf8(struct request *request, const struct characters *text,
                          const uint8_t *units)
{
    SCOPED_TEXT(piece);
    for (uint64_t next = 0; next < text->length && report_is_open(request->report);) {
        text_truncate(&piece, 0);
        for (size_t count = 0; count < PIECE_BYTES && next < text->length; count++)
            text_append_code_point(
                &piece, string_next(request->python, units, text->width, text->length, &next));
        if (!text_check(&piece))
            return false;
        write_content(request->report, piece.bytes, piece.length);
    }
    return true;
}

static bool is_utf8_or_binary(const struct characters *content, const uint8_t *units)
{
    if (content->is_binary || content->width > 1)
        return content->is_binary;
    uint8_t bits = 0;
    for (uint64_t i = 0; i < content->length; i++)
        bits |= units[i];
    return bits < 0x80;
}

static bool report_content(struct request *request, struct object object)
{
    struct characters content;
    const uint8_t *units = NULL;
    if (!has_characters(object))
        return fail(ERROR_USAGE,
                    "--raw needs a str, bytes or bytearray, and this is a %s; leave it out",
                    type_name(request->python, object.type));
    if (!string_characters(request->python, object, &content) ||
        !(units = read_bytes(request->python, content.data, content.length * content.width)))
        return false;
    bool is_written = true;
    report_begin_string(request->report, "content");
    if (is_utf8_or_binary(&content, units))
        write_content(request->report, units, content.length);
    else
        is_written = write_as_utf8(request, &content, units);
    report_end_string(request->report);
    return is_written && ref_report(request, "object", object.address, REPR_BRIEF);
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    const char *text = request->arguments[0];
    bool is_full = request_flag(request, "full");
    struct path_end end;
    struct object object;
    if (!operand_follow(request, text, &end))
        return false;
    if (end.value.repr) {
        report_line(report, STYLE_PLAIN, "%s", end.value.repr);
        return ref_report_value(request, "object", &end.value, REPR_FULL);
    }
    if (!operand_open(request, text, &end, &object))
        return false;
    if (request_flag(request, "raw"))
        return report_content(request, object);

    bool is_cut = false;
    if (!ref_report_inline(request, "object", object.address, is_full ? REPR_FULL : REPR_USUAL,
                           &is_cut))
        return false;
    report_line_end(report);
    if (is_cut && is_full)
        report_incomplete(report, "the value passes obhead's limits on nesting or length");
    else if (is_cut)
        report_line(report, STYLE_FAINT, "(cut at …; --full prints all of it)");
    return true;
}

const struct command print_command = {
    .name = "print",
    .arguments = {{"OBJECT", VALUE_OBJECT, REQUIRED}},
    .question = "What is its value?",
    .help = "Prints what this Python's repr() gives for a built-in value. Where repr() would run\n"
            "code, prints the class and the attributes: shop.User(name='ada').",
    .examples = "obhead print 4711 __main__.config\n"
                "obhead print core.4711 0x7f3a1c2b4e50 --full\n"
                "obhead print core.4711 __main__.request.body --raw > body.bin",
    .options =
        {
            {.name = "full", .help = "do not cut a long or deep value"},
            {.name = "raw", .help = "write the content of a str or bytes, unquoted"},
        },
    .run = run,
};
