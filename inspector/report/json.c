#include "report/json.h"

#include "base/escape.h"

#include <jansson.h>
#include <string.h>

enum {
    SHORTEST_BYPASS = 24 /* plain bytes, which cost Jansson about as much as another call does */
};

/* Jansson leaves DEL as it is, and a terminal must not be sent one. */
static int append_piece(const char *bytes, size_t length, void *out)
{
    const char *end = bytes + length;
    for (const char *del; (del = memchr(bytes, 0x7f, (size_t)(end - bytes))); bytes = del + 1) {
        text_append_bytes(out, bytes, (size_t)(del - bytes));
        text_append(out, "\\u007F");
    }
    text_append_bytes(out, bytes, (size_t)(end - bytes));
    return 0;
}

static bool is_plain(unsigned char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

static void append_through_jansson(struct text *out, const char *bytes, size_t length)
{
    SCOPED_TEXT(quoted);
    SCOPED_TEXT(valid);
    escape_bytes(&valid, bytes, length, ESCAPE_INVALID);
    json_t *string = json_stringn_nocheck(text_string(&valid), valid.length);
    if (valid.failed ||
        json_dump_callback(string, append_piece, &quoted, JSON_ENCODE_ANY | JSON_ENSURE_ASCII) ||
        quoted.failed)
        out->failed = true;
    else
        text_append_bytes(out, quoted.bytes + 1, quoted.length - 2);
    json_decref(string);
}

/* Jansson is slow and allocates, and most text needs no escapes. So long runs of that bypass it. */
void json_append_escaped(struct text *out, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length;) {
        size_t start = at;
        while (at < length && is_plain((unsigned char)bytes[at]))
            at++;
        text_append_bytes(out, bytes + start, at - start);
        start = at;
        for (size_t next = at; next < length && next < at + SHORTEST_BYPASS; next++)
            at = is_plain((unsigned char)bytes[next]) ? at : next + 1;
        if (at > start)
            append_through_jansson(out, bytes + start, at - start);
    }
}

void json_append_quoted(struct text *out, const char *bytes, size_t length)
{
    text_append_char(out, '"');
    json_append_escaped(out, bytes, length);
    text_append_char(out, '"');
}
