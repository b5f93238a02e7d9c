#include "object/read.h"

const uint8_t *read_other_window(struct python *python, address_t address, uint64_t size)
{
    struct window found = python->earlier[0];
    size_t age = 0;
    if (!size)
        return (const uint8_t *)"";
    while (!window_covers(&found, address, size) && age + 1 < COUNT_OF(python->earlier))
        found = python->earlier[++age];
    if (!window_covers(&found, address, size) &&
        !target_window(python->target, address, size, &found))
        return NULL;
    for (size_t i = COUNT_OF(python->earlier) - 1; i; i--) {
        if (i <= age)
            python->earlier[i] = python->earlier[i - 1];
    }
    python->earlier[0] = python->window;
    python->window = found;
    return found.bytes + (address - found.start);
}

double load_real(const uint8_t *bytes, uint32_t size)
{
    float narrow = 0;
    double wide = 0;
    if (size == sizeof narrow) {
        memcpy(&narrow, bytes, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, bytes, sizeof wide);
    return wide;
}

bool read_was_unsaved(const struct python *python)
{
    const struct error *error = error_last();
    return error->code == ERROR_MISSING && target_maps(python->target, error->address);
}

bool survive_damage(struct python *python, const char **damage)
{
    if (!error_is_damage())
        return false;
    if (!*damage)
        *damage = arena_printf(&python->arena, "%s", error_last()->message);
    return *damage != NULL;
}

bool fail_unproved(const struct python *python)
{
    bool is_truncated = target_describe(python->target)->truncated;
    return fail(ERROR_UNSUPPORTED,
                "this needs private state of the interpreter that could not be recognised in %s, "
                "as `obhead info` lists%s; %s" LAYOUT_REMEDY,
                module_path(python->layout->interpreter),
                is_truncated ? ", and the core is truncated" : "",
                is_truncated ? "get a complete one, or " : "");
}

bool read_c_string(struct python *python, address_t address, struct text *out)
{
    for (uint64_t length = 0; length < MAX_C_STRING;) {
        const uint8_t *bytes = read_bytes(python, address + length, 1);
        if (!bytes)
            return false;
        uint64_t available = min_u64(
            python->window.start + python->window.size - (address + length), MAX_C_STRING - length);
        size_t taken = strnlen((const char *)bytes, available);
        text_append_bytes(out, bytes, taken);
        if (taken < available)
            return text_check(out);
        length += taken;
    }
    return fail_at(ERROR_CORRUPT, address, "the C string at " ADDRESS " has no end", address);
}

const char *read_kept_c_string(struct python *python, address_t address)
{
    SCOPED_TEXT(string);
    return read_c_string(python, address, &string) ? text_keep(&string, &python->arena) : NULL;
}
