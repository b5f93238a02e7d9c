/* Writes a saved layout as JSON, with one field a line so that diffs are readable. */
#include "layout/saved.h"

#include "target/output_file.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <sys/stat.h>

struct writer {
    struct text *out;
    const struct catalog *shared; /* whose structs a field may refer to by name */
    bool has_failed;
};

static int append_json(const char *bytes, size_t size, void *out)
{
    text_append_bytes(out, bytes, size);
    return 0;
}

static void write_string(struct writer *writer, const char *before, const char *string)
{
    json_auto_t *value = json_string(string);
    text_append(writer->out, before);
    writer->has_failed |= json_dump_callback(value, append_json, writer->out, JSON_ENCODE_ANY) != 0;
}

static void start_item(struct writer *writer, bool is_first, int depth)
{
    text_printf(writer->out, "%s\n%*s", is_first ? "" : ",", 2 * depth, "");
}

static void write_struct(struct writer *writer, const struct c_struct *declaration, int depth);

static void write_member(struct writer *writer, const struct c_member *member, int depth)
{
    struct text *out = writer->out;
    text_append_char(out, '{');
    if (member->bit_width)
        text_printf(out, "\"bit_shift\": %u, \"bit_width\": %u, ", member->bit_shift,
                    member->bit_width);
    if (member->element_size)
        text_printf(out, "\"element_size\": %u, ", member->element_size);
    write_string(writer, "\"holds\": ", c_class_name(member->holds));
    write_string(writer, ", \"name\": ", member->name);
    text_printf(out, ", \"offset\": %u, \"size\": %u", member->offset, member->size);
    write_string(writer, ", \"type\": ", member->type);
    if (member->nested) {
        text_append(out, ", \"type_layout\": ");
        if (struct_equals(catalog_find(writer->shared, member->nested->name), member->nested))
            write_string(writer, "", member->nested->name);
        else
            write_struct(writer, member->nested, depth);
    }
    text_append_char(out, '}');
}

static void write_struct(struct writer *writer, const struct c_struct *declaration, int depth)
{
    text_append(writer->out, "{\"fields\": [");
    for (size_t index = 0; index < declaration->member_count; index++) {
        start_item(writer, index == 0, depth + 1);
        write_member(writer, &declaration->members[index], depth + 1);
    }
    start_item(writer, true, depth);
    write_string(writer, "], \"name\": ", declaration->name);
    text_printf(writer->out, ", \"size\": %u%s}", declaration->size,
                declaration->is_union ? ", \"union\": true" : "");
}

/* The structs that the catalog has, or else the names of those that it lacks. */
static void write_entries(struct writer *writer, const struct catalog *catalog, bool present)
{
    bool is_first = true;
    for (size_t index = 0; index < catalog_entry_count(catalog); index++) {
        const struct catalog_entry *entry = catalog_entry_at(catalog, index);
        if ((entry->declaration != NULL) != present)
            continue;
        start_item(writer, is_first, 2);
        is_first = false;
        write_string(writer, "", entry->name);
        if (present) {
            text_append(writer->out, ": ");
            write_struct(writer, entry->declaration, 2);
        }
    }
    if (!is_first)
        start_item(writer, true, 1);
}

bool saved_layout_format(const struct saved_layout *saved, struct text *out)
{
    struct writer writer = {.out = out, .shared = saved->structs};
    text_append(out, "{\n  \"absent\": [");
    write_entries(&writer, saved->structs, false);
    text_append_char(out, ']');
    if (saved->build.build_id[0])
        write_string(&writer, ",\n  \"build_id\": ", saved->build.build_id);
    if (saved->build.code_checksum[0])
        write_string(&writer, ",\n  \"code_checksum\": ", saved->build.code_checksum);
    text_printf(out, ",\n  \"exhaustive\": %s,\n  \"format\": \"%s\",\n  \"interpreter\": %s,\n",
                saved->is_exhaustive ? "true" : "false", SAVED_FORMAT,
                saved->is_interpreter ? "true" : "false");
    if (saved->module_structs) {
        text_append(out, "  \"module_structs\": {");
        write_entries(&writer, saved->module_structs, true);
        text_append(out, "},\n");
    }
    if (saved->series)
        text_printf(out, "  \"python_minor\": %u,\n", saved->series);
    text_printf(out, "  \"schema\": %d,\n  \"structs\": {", SAVED_SCHEMA);
    write_entries(&writer, saved->structs, true);
    text_append(out, "}\n}\n");
    return text_check(out) &&
           (!writer.has_failed ||
            fail(ERROR_UNSUPPORTED, "a name in the debug info is not UTF-8, which JSON cannot "
                                    "hold; name the structs that you need"));
}

bool saved_layout_write(const struct saved_layout *saved, const char *path)
{
    SCOPED_TEXT(json);
    if (!saved_layout_format(saved, &json))
        return false;
    CLEANUP(output_file_close) struct output_file file;
    if (!output_file_create(&file, path, json.length))
        return false;
    /* Unlike a core, a layout holds nothing private. */
    if (dprintf(file.descriptor, "%s", json.bytes) < 0 ||
        fchmod(file.descriptor, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH) != 0)
        return output_file_failed(&file, errno);
    return output_file_publish(&file);
}
