/* The `print` command: shows an object's repr, or the raw content of a string. */
#include "base/utf8.h"
#include "command/operand.h"
#include "command/ref.h"
#include "object/children.h"
#include "object/string.h"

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
        report_append(request->report, piece.bytes, piece.length);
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
    report_begin_content(request->report, "content", true);
    if (is_utf8_or_binary(&content, units))
        report_append(request->report, (const char *)units, content.length);
    else
        is_written = write_as_utf8(request, &content, units);
    report_end_content(request->report);
    if (is_written)
        ref_report(request, "object", object.address, REPR_BRIEF);
    return is_written;
}

static bool write_whole(void *context, address_t address)
{
    struct request *request = context;
    bool is_cut = ref_write_whole(request, address);
    if (is_cut)
        report_incomplete(request->report, "the value exceeds obhead's limit on nesting or length");
    return is_cut;
}

static bool run(struct request *request)
{
    struct report *report = request->report;
    const char *text = request->arguments[0];
    struct path_end end;
    struct object object;
    if (!operand_follow(request, text, &end) ||
        (!end.value.repr && !operand_open(request, text, &end, &object)))
        return false;
    if (!end.value.repr && request_flag(request, "raw"))
        return report_content(request, object);
    if (!end.value.repr && request_flag(request, "full") && !report_is_redacted(report)) {
        report_record (report, "object") {
            ref_add_identity(request, object.address);
            report_long_data(report, "repr", &(struct text){0},
                             (struct data_source){write_whole, request, object.address});
        }
    } else {
        ref_report_value(request, "object", &end.value, REPR_USUAL);
    }
    report_sentence(report, STYLE_PLAIN, "{object.repr}");
    report_sentence(report, STYLE_FAINT, "{object.cut?(cut at …; --full prints all of it)}");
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
