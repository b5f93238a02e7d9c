/* libiberty's functions that take a callback never exit when memory runs out, as its others do. */
#include "base/demangle.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares it again */
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

enum {
    LONGEST_SYMBOL = 1024, /* libiberty takes stack in proportion */
    LONGEST_RESULT = 16 << 10,
};

struct sink {
    struct text *out;
    size_t limit;
    jmp_buf too_long;
};

/* A short name can refer to its own parts so often that its expansion would never end. */
static void append_piece(const char *bytes, size_t length, void *context)
{
    struct sink *sink = context;
    if (sink->out->failed || sink->out->length + length > sink->limit)
        longjmp(sink->too_long, 1);
    text_append_bytes(sink->out, bytes, length);
}

typedef int demangler(const char *mangled, int options, demangle_callbackref append, void *context);

static bool append_with(demangler *demangle, int options, const char *mangled, struct text *out)
{
    struct sink sink = {.out = out, .limit = out->length + LONGEST_RESULT};
    if (strnlen(mangled, LONGEST_SYMBOL) == LONGEST_SYMBOL)
        return false;
    if (!setjmp(sink.too_long)) {
        if (demangle(mangled, options, append_piece, &sink))
            return true;
    }
    text_truncate(out, sink.limit - LONGEST_RESULT);
    return false;
}

/* Rust's older symbols are valid C++ symbols too, so Rust goes first. */
bool demangle_append(const char *symbol, struct text *out)
{
    return append_with(rust_demangle_callback, 0, symbol, out) ||
           append_with(cplus_demangle_v3_callback, 0, symbol, out);
}

bool demangle_append_type(const char *name, struct text *out)
{
    return append_with(cplus_demangle_v3_callback, DMGL_TYPES | DMGL_PARAMS, name, out);
}
