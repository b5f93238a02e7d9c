/*
 * A build tool that converts layouts.tsv on stdin into the packed form of format.h, on stdout.
 * The text format is described in docs/layouts.md.
 */
#include "base/error.h"
#include "base/vector.h"
#include "layout/builtin/format.h"
#include "layout/catalog.h"
#include "layout/packed.h"

#include <libdeflate.h>
#include <stdio.h>
#include <string.h>

enum {
    BEST_COMPRESSION = 12
};

/* The columns of a member's line. Its first column is empty. */
enum {
    OFFSET = 1,
    SIZE,
    NAME,
    TYPE,
    HOLDS,
    NESTED,
    ELEMENT_SIZE,
    BIT_SHIFT,
    BIT_WIDTH,
    COLUMNS,
};

struct line {
    const char *columns[COLUMNS]; /* "" past the end of the line */
    const struct c_struct *added; /* the struct that starts here, in the current catalog */
};

static VECTOR(struct line) lines;

static bool split_lines(char *text)
{
    while (text) {
        char *rest = strsep(&text, "\n");
        struct line line = {0};
        for (size_t index = 0; index < COLUMNS; index++)
            line.columns[index] = rest ? strsep(&rest, "\t") : "";
        if (!vector_push(&lines, line))
            return false;
    }
    return true;
}

static bool is_kind(const struct line *line, const char *kind)
{
    return strcmp(line->columns[0], kind) == 0;
}

static uint32_t number(const struct line *line, size_t column)
{
    return (uint32_t)strtoul(line->columns[column], NULL, 0);
}

static bool lists_build(const char *list, const char *build)
{
    size_t length = strlen(build);
    for (const char *at = list; (at = strstr(at, build)); at += length)
        if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

/* Adds the struct that has this key in this build, after the structs that it nests. */
static const struct c_struct *add_struct(struct catalog *catalog, const char *build,
                                         const char *key)
{
    struct line *head = NULL;
    vector_for_each (line, &lines)
        if (line->columns[0][0] && (is_kind(line, "struct") || is_kind(line, "union")) &&
            strcmp(line->columns[1], key) == 0 && lists_build(line->columns[4], build))
            head = line;
    if (!head)
        error_set(ERROR_CORRUPT, 0, "%s has no struct with the key '%s'", build, key);
    if (!head || head->added)
        return head ? head->added : NULL;

    size_t count = 0;
    while (head + 1 + count < lines.items + lines.count && is_kind(&head[1 + count], "") &&
           head[1 + count].columns[OFFSET][0])
        count++;
    struct c_member *members = arena_alloc(catalog_arena(catalog), count, sizeof *members);
    for (size_t index = 0; members && index < count; index++) {
        const struct line *line = &head[1 + index];
        members[index] = (struct c_member){
            .name = line->columns[NAME],
            .type = line->columns[TYPE],
            .offset = number(line, OFFSET),
            .size = number(line, SIZE),
            .element_size = number(line, ELEMENT_SIZE),
            .bit_shift = (uint8_t)number(line, BIT_SHIFT),
            .bit_width = (uint8_t)number(line, BIT_WIDTH),
        };
        if (!c_class_parse(line->columns[HOLDS], &members[index].holds) ||
            (line->columns[NESTED][0] &&
             !(members[index].nested = add_struct(catalog, build, line->columns[NESTED]))))
            return NULL;
    }
    struct c_struct added = {head->columns[2], number(head, 3), is_kind(head, "union"), count,
                             members};
    return head->added = members ? catalog_add_struct(catalog, &added) : NULL;
}

/* Each name gets an entry, which has no struct unless a line of the kind `part` gives one. */
static bool fill_catalog(struct catalog *catalog, const char *build, const char *part)
{
    vector_for_each (line, &lines)
        line->added = NULL;
    const char *name = "";
    vector_for_each (line, &lines) {
        const struct c_struct *declaration = NULL;
        if (is_kind(line, "name"))
            name = line->columns[1];
        else if (!is_kind(line, part) || !lists_build(line->columns[2], build))
            continue;
        else if (!(declaration = add_struct(catalog, build, line->columns[1])))
            return false;
        if (!catalog_add_entry(catalog, name, declaration))
            return false;
    }
    return true;
}

static bool append_catalog(struct text *out, const char *build, const char *part,
                           struct builtin_sizes *sizes)
{
    SCOPED_TEXT(packed);
    CLEANUP(catalog_release) struct catalog *catalog = catalog_create();
    if (!catalog || !fill_catalog(catalog, build, part) || !catalog_pack(catalog, &packed))
        return false;
    size_t room = libdeflate_deflate_compress_bound(NULL, packed.length);
    CLEANUP(free_pointer) void *bytes = malloc(room);
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(BEST_COMPRESSION);
    size_t size = 0;
    if (bytes && deflater)
        size = libdeflate_deflate_compress(deflater, packed.bytes, packed.length, bytes, room);
    libdeflate_free_compressor(deflater);
    if (!size)
        return fail_no_memory();
    *sizes = (struct builtin_sizes){(uint32_t)packed.length, (uint32_t)size};
    text_append_bytes(out, bytes, size);
    return text_check(out);
}

static bool write_build(const struct line *line)
{
    SCOPED_TEXT(catalogs);
    const char *build = line->columns[1];
    struct builtin_header header = {.version = number(line, 2),
                                    .machine = (uint16_t)number(line, 3),
                                    .flavour = (uint16_t)number(line, 4)};
    return append_catalog(&catalogs, build, "interpreter", &header.sizes[BUILTIN_INTERPRETER]) &&
           append_catalog(&catalogs, build, "modules", &header.sizes[BUILTIN_MODULES]) &&
           ((fwrite(&header, sizeof header, 1, stdout) &&
             fwrite(catalogs.bytes, catalogs.length, 1, stdout) && fflush(stdout) == 0) ||
            fail(ERROR_SYSTEM, "cannot write the layouts: %m"));
}

static bool pack(void)
{
    CLEANUP(free_pointer) char *text = NULL;
    if (getdelim(&text, &(size_t){0}, '\0', stdin) <= 0)
        return fail(ERROR_USAGE, "give layouts.tsv on stdin");
    if (!split_lines(text))
        return false;
    vector_for_each (line, &lines)
        if (is_kind(line, "build") && !write_build(line))
            return false;
    return true;
}

int main(void)
{
    if (pack())
        return EXIT_SUCCESS;
    (void)fprintf(stderr, "pack-layouts: %s\n", error_last()->message);
    return EXIT_FAILURE;
}
