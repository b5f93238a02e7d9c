/* Parses and validates a saved layout's JSON. */
#include "layout/saved.h"

#include "base/error.h"
#include "layout/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_FILE_MIB = 64,
};

struct parser {
    struct catalog *catalog;
    json_t *shared; /* the structs that a field may refer to by name */
    unsigned depth;
};

static bool parse_struct(struct parser *parser, json_t *json, const struct c_struct **declaration);

static bool parse_entry(struct parser *parser, const char *name, json_t *json,
                        const struct c_struct **declaration)
{
    if ((*declaration = catalog_find(parser->catalog, name)))
        return true;
    if (!json)
        return fail(ERROR_CORRUPT, "a field refers to struct '%s', which is not there", name);
    return parse_struct(parser, json, declaration) &&
           arena_keep(catalog_arena(parser->catalog), &name) &&
           catalog_add_entry(parser->catalog, name, *declaration);
}

static bool parse_member(struct parser *parser, json_t *json, struct c_member *member)
{
    json_int_t offset = 0;
    json_int_t size = 0;
    json_int_t element_size = 0;
    json_int_t shift = 0;
    json_int_t width = 0;
    const char *holds = NULL;
    json_t *nested = NULL;
    json_error_t error;
    if (json_unpack_ex(json, &error, 0, "{s:s, s:s, s:s, s:I, s:I, s?I, s?I, s?I, s?o}", "name",
                       &member->name, "type", &member->type, "holds", &holds, "offset", &offset,
                       "size", &size, "element_size", &element_size, "bit_shift", &shift,
                       "bit_width", &width, "type_layout", &nested) != 0)
        return fail(ERROR_CORRUPT, "field '%s': %s", member->name ? member->name : "", error.text);
    if ((uint64_t)(offset | size | element_size) > UINT32_MAX ||
        (uint64_t)(shift | width) > UINT8_MAX)
        return fail(ERROR_CORRUPT, "field '%s' has a number out of range", member->name);
    member->offset = (uint32_t)offset;
    member->size = (uint32_t)size;
    member->element_size = (uint32_t)element_size;
    member->bit_shift = (uint8_t)shift;
    member->bit_width = (uint8_t)width;
    if (!c_class_parse(holds, &member->holds) ||
        !arena_keep(catalog_arena(parser->catalog), &member->name) ||
        !arena_keep(catalog_arena(parser->catalog), &member->type))
        return false;
    const char *name = json_string_value(nested);
    return name ? parse_entry(parser, name, json_object_get(parser->shared, name), &member->nested)
                : !nested || parse_struct(parser, nested, &member->nested);
}

static bool parse_struct(struct parser *parser, json_t *json, const struct c_struct **declaration)
{
    struct c_struct parsed = {0};
    json_int_t size = 0;
    json_t *fields = NULL;
    int is_union = false;
    json_error_t error;
    if (json_unpack_ex(json, &error, 0, "{s:s, s:I, s:o, s?b}", "name", &parsed.name, "size", &size,
                       "fields", &fields, "union", &is_union) != 0)
        return fail(ERROR_CORRUPT, "%s", error.text);
    if ((uint64_t)size > UINT32_MAX || !json_is_array(fields))
        return fail(ERROR_CORRUPT, "a struct needs a size in range and a list of fields");
    if (++parser->depth > CATALOG_MAX_NESTING)
        return fail(ERROR_CORRUPT, "it contains itself, or nests too deeply");

    parsed.size = (uint32_t)size;
    parsed.is_union = is_union;
    parsed.member_count = json_array_size(fields);
    struct c_member *members =
        arena_alloc(catalog_arena(parser->catalog), parsed.member_count, sizeof *members);
    if (!members || !arena_keep(catalog_arena(parser->catalog), &parsed.name))
        return false;
    for (size_t index = 0; index < parsed.member_count; index++)
        if (!parse_member(parser, json_array_get(fields, index), &members[index]))
            return false;
    parser->depth--;
    parsed.members = members;
    *declaration = catalog_add_struct(parser->catalog, &parsed);
    return *declaration != NULL;
}

static bool parse_catalog(json_t *structs, json_t *absent, json_t *shared, struct catalog **catalog)
{
    if (!json_is_object(structs) || (absent && !json_is_array(absent)))
        return fail(ERROR_CORRUPT,
                    "its structs must be in an object, and the absent ones in a list");
    struct parser parser = {.catalog = *catalog = catalog_create(), .shared = shared};
    if (!parser.catalog)
        return false;
    for (void *each = json_object_iter(structs); each;
         each = json_object_iter_next(structs, each)) {
        const char *name = json_object_iter_key(each);
        const struct c_struct *declaration = NULL;
        if (!parse_entry(&parser, name, json_object_iter_value(each), &declaration))
            return fail(error_last()->code, "in struct '%s', %s", name, error_last()->message);
    }
    for (size_t index = 0; index < json_array_size(absent); index++) {
        const char *name = json_string_value(json_array_get(absent, index));
        if (!name)
            return fail(ERROR_CORRUPT, "the absent structs must be given by name");
        if (!arena_keep(catalog_arena(parser.catalog), &name) ||
            !catalog_add_entry(parser.catalog, name, NULL))
            return false;
    }
    return true;
}

static bool parse_root(struct saved_layout *saved, json_t *root)
{
    json_t *structs = NULL;
    json_t *module_structs = NULL;
    json_t *absent = NULL;
    int is_interpreter = false;
    int series = 0;
    int is_exhaustive = false;
    const char *build_id = "";
    const char *code_checksum = "";
    json_error_t error;
    if (json_unpack_ex(root, &error, 0, "{s:o, s:o, s?o, s:b, s:b, s?s, s?s, s?i}", "structs",
                       &structs, "absent", &absent, "module_structs", &module_structs,
                       "interpreter", &is_interpreter, "exhaustive", &is_exhaustive, "build_id",
                       &build_id, "code_checksum", &code_checksum, "python_minor", &series) != 0)
        return fail(ERROR_CORRUPT, "%s", error.text);
    saved->series = (unsigned)series;
    saved->is_interpreter = is_interpreter;
    saved->is_exhaustive = is_exhaustive;
    snprintf(saved->build.build_id, sizeof saved->build.build_id, "%s", build_id);
    snprintf(saved->build.code_checksum, sizeof saved->build.code_checksum, "%s", code_checksum);
    return parse_catalog(structs, absent, structs, &saved->structs) &&
           (!module_structs ||
            parse_catalog(module_structs, NULL, structs, &saved->module_structs));
}

static bool starts_with(const char *bytes, size_t size, const char *prefix)
{
    return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static bool fail_not_json(const char *bytes, size_t size, const char *origin,
                          const json_error_t *error)
{
    if (starts_with(bytes, size, "#!"))
        return fail(ERROR_UNSUPPORTED,
                    "%s is a script; if it starts Python, name that Python's sys.executable",
                    origin);
    if (starts_with(bytes, size, "\xff\xfe") || starts_with(bytes, size, "\xfe\xff"))
        return fail(ERROR_CORRUPT, "%s is in UTF-16; save it as UTF-8", origin);
    return fail(ERROR_CORRUPT,
                "%s is not a saved layout: its JSON is malformed at line %d (%s); "
                "restore it, or write it again with --save",
                origin, error->line, error->text);
}

bool saved_layout_parse(struct saved_layout *saved, const char *bytes, size_t size,
                        const char *origin)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t skipped = starts_with(bytes, size, byte_order_mark) ? strlen(byte_order_mark) : 0;
    json_error_t error;
    json_auto_t *root = json_loadb(bytes + skipped, size - skipped, JSON_REJECT_DUPLICATES, &error);
    if (!root)
        return fail_not_json(bytes, size, origin, &error);

    const char *format = "";
    json_int_t schema = 0;
    if (json_unpack(root, "{s:s, s:I}", "format", &format, "schema", &schema) != 0 ||
        strcmp(format, SAVED_FORMAT) != 0 || schema < 1)
        return fail(ERROR_CORRUPT,
                    "%s is not a saved layout: it needs \"format\": \"%s\" and an integer as its "
                    "\"schema\"; write one with obhead layout BINARY --save FILE",
                    origin, SAVED_FORMAT);
    if (schema > SAVED_SCHEMA)
        return fail(ERROR_UNSUPPORTED,
                    "%s has format version %lld, and this obhead reads version %d; "
                    "use a later obhead, or save the layout again with this one",
                    origin, schema, SAVED_SCHEMA);
    return parse_root(saved, root) ||
           (error_last()->code == ERROR_CORRUPT &&
            fail(ERROR_CORRUPT, "%s is malformed: %s; restore it, or write it again with --save",
                 origin, error_last()->message));
}

bool saved_layout_read(struct saved_layout *saved, const char *path)
{
    SCOPED_TEXT(json);
    CLEANUP(close_descriptor) int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    char chunk[1 << 14];
    ssize_t size = -1;
    while (descriptor >= 0 && !json.failed && (size = read(descriptor, chunk, sizeof chunk)) > 0) {
        text_append_bytes(&json, chunk, (size_t)size);
        if (starts_with(json.bytes, json.length, "\177ELF"))
            return fail(ERROR_USAGE,
                        "%s is a binary, not a saved layout; give it as --debug-file, or make a "
                        "layout of it with obhead layout BINARY --save FILE",
                        path);
        if (json.length > (size_t)MAX_FILE_MIB << 20)
            return fail(ERROR_UNSUPPORTED,
                        "%s is over the %d MiB that a saved layout may have; check the path", path,
                        MAX_FILE_MIB);
    }
    if (size < 0)
        return fail(errno == ENOENT ? ERROR_NOT_FOUND : ERROR_SYSTEM,
                    "cannot read %s: %s; check the path", path, strerror(errno));
    return text_check(&json) && saved_layout_parse(saved, text_string(&json), json.length, path);
}

void saved_layout_free(struct saved_layout *saved)
{
    catalog_destroy(saved->structs);
    catalog_destroy(saved->module_structs);
    *saved = (struct saved_layout){0};
}
