#include "command/objects/commands.h"
#include "command/operand.h"
#include "command/ref.h"
#include "object/kind.h"
#include "object/string.h"

static bool report_content(struct request *request, struct object object)
{
    SCOPED_TEXT(content);
    if (!has_characters(object))
        return fail(ERROR_USAGE,
                    "--raw needs a str, bytes or bytearray, and this is a %s; leave it out",
                    type_name(request->python, object.type));
    if (!string_append(request->python, object.address, &content))
        return false;
    report_raw(request->report, text_string(&content), content.length);
    report_text(request->report, "content", &content);
    return ref_report(request, "object", object.address, REPR_BRIEF);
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

    CLEANUP(repr_free) struct repr repr = {0};
    if (!repr_make(request->python, object.address, is_full ? REPR_FULL : REPR_USUAL, &repr))
        return false;
    ref_report_made(request, "object", object.address, &repr);
    report_line(report, STYLE_PLAIN, "%s", text_string(&repr.text));
    if (repr.is_cut && is_full)
        report_incomplete(report, "the value passes obhead's limits on nesting or length");
    else if (repr.is_cut)
        report_line(report, STYLE_FAINT, "(cut at …; --full prints all of it)");
    return true;
}

const struct command print_command = {
    .name = "print",
    .usage = "OBJECT",
    .question = "What is its value?",
    .help = "Prints what this Python's repr() gives for a built-in value. Where repr() would run\n"
            "code, prints the class and the attributes: shop.User(name='ada').",
    .examples = "obhead print 4711 __main__.config\n"
                "obhead print core.4711 0x7f3a1c2b4e50 --full\n"
                "obhead print core.4711 __main__.request.body --raw > body.bin",
    .min_arguments = 1,
    .max_arguments = 1,
    .options =
        {
            {.name = "full", .help = "do not cut a long or deep value"},
            {.name = "raw", .help = "write the content of a str or bytes, unquoted"},
        },
    .run = run,
};
