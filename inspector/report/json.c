#include "report/json.h"

#include "base/escape.h"

#include <jansson.h>
#include <string.h>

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

static bool needs_escapes(const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
            return true;
    }
    return false;
}

void json_append_escaped(struct text *out, const char *bytes, size_t length)
{
    /* Keys, addresses and most names: millions of rows should not allocate for each. */
    if (!needs_escapes(bytes, length)) {
        text_append_bytes(out, bytes, length);
        return;
    }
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

void json_append_quoted(struct text *out, const char *bytes, size_t length)
{
    text_append_char(out, '"');
    json_append_escaped(out, bytes, length);
    text_append_char(out, '"');
}
