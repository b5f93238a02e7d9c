#include "object/version.h"

#include "object/dict.h"
#include "object/integer.h"

#include <ctype.h>

static bool read_hexversion(struct python *python, uint64_t *version)
{
    address_t sys = 0;
    struct dict_entry entry;
    return read_field(python, python->interpreter, python->layout->interpreter_state.sys_dict,
                      &sys) &&
           dict_find(python, sys, "hexversion", &entry) &&
           integer_read(python, entry.value, (int64_t *)version);
}

/* "3.9.0rc2 (main, …) [GCC 12.2.0]", with a distributor's words anywhere after the number. */
static bool parse_banner(const char *banner, uint64_t *version)
{
    char *rest = (char *)banner;
    uint64_t number = 0;
    for (unsigned part = 0; part < 3; part++) {
        if ((part && *rest++ != '.') || !isdigit((unsigned char)*rest))
            return false;
        number = number << 8 | (uint8_t)strtoul(rest, &rest, 10);
    }
    /* Include/patchlevel.h: the levels are 0xa, 0xb, 0xc for "rc", and 0xf for a final release. */
    unsigned level = *rest == 'a' ? 0xa : *rest == 'b' ? 0xb : *rest == 'r' ? 0xc : 0xf;
    unsigned long serial = level == 0xf ? 0 : strtoul(rest + strspn(rest, "abrc"), NULL, 10);
    *version = number << 8 | level << 4 | (serial & 0xf);
    return strstr(rest, " (") && strchr(rest, '[');
}

/* Python/getversion.c makes sys.version in a static buffer, which outlives sys. No build exports
 * it, but as it starts out zeroed, it lies past the initialised variables. */
static bool search_for_banner(struct python *python, uint64_t *version)
{
    struct module *interpreter = python->layout->interpreter;
    address_t address = 0;
    if (!module_find_export(interpreter, "PyType_Type", &address))
        return false;
    for (; target_module_at(python->target, address) == interpreter; address += WORD) {
        const uint8_t *start = read_bytes(python, address, 2);
        if (!start)
            return false;
        SCOPED_TEXT(banner);
        if (start[1] == '.' && read_c_string(python, address, &banner) &&
            parse_banner(text_string(&banner), version))
            return true;
    }
    return fail(
        ERROR_NOT_FOUND,
        "Python has not been started in this process yet; look again after Py_Initialize()");
}

bool version_find(struct python *python)
{
    address_t address = 0;
    uint64_t version = 0;
    bool found = python_export(python, "Py_Version", &address)
                     ? read_word(python, address, &version)
                     : read_hexversion(python, &version) || search_for_banner(python, &version);
    python->version = (uint32_t)version;
    return found;
}
