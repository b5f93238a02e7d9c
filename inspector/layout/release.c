/* Detects CPython's version from a target's memory, and its flavour from the exports. */
#include "layout/release.h"

#include "base/error.h"

#include <ctype.h>
#include <string.h>

/* Include/patchlevel.h: a byte each for major, minor and micro, then a level and a serial. */
enum level {
    LEVEL_ALPHA = 0xa,
    LEVEL_BETA = 0xb,
    LEVEL_CANDIDATE = 0xc,
    LEVEL_FINAL = 0xf,
};

static const char *const level_names[LEVEL_FINAL + 1] = {
    [LEVEL_ALPHA] = "a", [LEVEL_BETA] = "b", [LEVEL_CANDIDATE] = "rc"};

enum {
    BANNER_SIZE = 250, /* Python/getversion.c */
    BANNER_ALIGNMENT = 8,
    SEARCH_STEP = 4096,
    MAX_SEARCHED = 256 << 20,
};

static const char *parse_number(const char *text, unsigned largest, uint32_t *version)
{
    char *rest = NULL;
    unsigned long number = text && isdigit((unsigned char)*text) ? strtoul(text, &rest, 10) : 0;
    *version = *version * (largest + 1) + (uint32_t)number;
    return number <= largest ? rest : NULL;
}

static const char *skip(const char *text, const char *start)
{
    return text && strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

const char *release_parse(const char *text, uint32_t *version)
{
    *version = 0;
    text = skip(parse_number(text, UINT8_MAX, version), ".");
    text = skip(parse_number(text, UINT8_MAX, version), ".");
    text = parse_number(text, UINT8_MAX, version);
    for (unsigned level = LEVEL_ALPHA; level <= LEVEL_CANDIDATE; level++) {
        const char *serial = skip(text, level_names[level]);
        if (serial) {
            *version = *version << 4 | level;
            return parse_number(serial, 0xf, version);
        }
    }
    *version = *version << 8 | LEVEL_FINAL << 4;
    return text;
}

void release_append_version(struct text *out, uint32_t version)
{
    const char *level = level_names[version >> 4 & 0xf];
    text_printf(out, "%u.%u.%u", version >> 24, version >> 16 & 0xff, version >> 8 & 0xff);
    if (level)
        text_printf(out, "%s%u", level, version & 0xf);
}

bool release_is_unstable(uint32_t version)
{
    return (version >> 4 & 0xf) < LEVEL_CANDIDATE;
}

/* "3.8.20 (default, Sep 30 2024, 17:52:49) \n[GCC 13.3.0]", where a packager may add words. */
static bool is_banner(struct target *target, address_t address, uint32_t *version)
{
    char banner[BANNER_SIZE + 1] = "";
    const char *rest =
        target_read(target, address, banner, BANNER_SIZE) ? release_parse(banner, version) : NULL;
    rest = rest && (*rest == ' ' || *rest == '+') ? strchr(rest, '(') : NULL;
    return rest && strchr(rest, ')') && strchr(rest, '[');
}

/* Py_GetVersion() leaves its text in .bss, which follows the data that holds the types. */
static bool find_banner(struct target *target, struct module *interpreter, uint32_t *version)
{
    address_t start = 0;
    bool is_whole = true;
    if (!module_find_export(interpreter, "PyType_Type", &start))
        return false;
    start &= -(address_t)SEARCH_STEP;
    for (address_t page = start;
         page - start < MAX_SEARCHED && target_module_at(target, page) == interpreter;
         page += SEARCH_STEP) {
        char bytes[SEARCH_STEP];
        bool is_read = target_read(target, page, bytes, sizeof bytes);
        is_whole &= is_read;
        for (size_t at = 0; is_read && at < sizeof bytes; at += BANNER_ALIGNMENT) {
            if (bytes[at + 1] == '.' && (bytes[at] == '2' || bytes[at] == '3') &&
                is_banner(target, page + at, version))
                return true;
        }
    }
    if (!is_whole)
        return fail(ERROR_MISSING,
                    "%s lacks the data of %s, which holds its version; get a complete core, with a "
                    "higher `ulimit -c` if that truncated it",
                    target_describe(target)->name, module_path(interpreter));
    return fail(ERROR_NOT_FOUND,
                "the interpreter in %s has not started; try again after Py_Initialize()",
                target_describe(target)->name);
}

bool release_version(struct target *target, struct module *interpreter, uint32_t *version)
{
    address_t address = 0;
    return module_find_export(interpreter, "Py_Version", &address)
               ? target_read(target, address, version, sizeof *version)
               : find_banner(target, interpreter, version);
}

/* Objects/object.c defines one of these symbols for Py_GIL_DISABLED and one for Py_REF_DEBUG. */
unsigned release_flavour(struct binary *interpreter)
{
    return (binary_defines(interpreter, "_Py_DecRefShared") ? FLAVOUR_FREE_THREADED : 0) |
           (binary_defines(interpreter, "_Py_NegativeRefcount") ? FLAVOUR_DEBUG : 0);
}
