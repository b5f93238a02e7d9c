/* Prints a POSIX path of pathlib. It stores its text only once asked, so the parts are joined here.
 */
#include "object/class.h"
#include "object/known/known_class.h"
#include "object/text/printer.h"
#include "object/text/quote.h"

enum {
    MAX_PATH_LENGTH = 1 << 13,
    SHORTEST_CUT = 40, /* characters shown of a path that starts as the budget ends */
};

/* A path is not printed by this file if its class has Windows' rules, or makes its own text. */
static bool check_rules(struct python *python, struct object object)
{
    CLEANUP(vector_free) class_list order = {0};
    struct class class;
    if (!class_of(python, object, &class) || !class_resolution_order(python, &class, &order))
        return false;
    vector_for_each (each, &order) {
        if (!known_expect(!strstr(class_name(python, each), "WindowsPath")))
            return false;
    }
    return known_check_owner(python, object, "__str__", "pathlib.");
}

typedef VECTOR(uint32_t) code_points;

/* Joins as os.path.join() does: an absolute part replaces all before it. */
static bool join_part(struct python *python, struct object part, code_points *path)
{
    struct characters characters;
    if (!known_expect(part.type->kind_id == KIND_STR) ||
        !string_characters(python, part, &characters) ||
        !known_expect(path->count + characters.length <= MAX_PATH_LENGTH))
        return false;
    const uint8_t *units =
        read_bytes(python, characters.data, characters.length * characters.width);
    if (!units)
        return false;
    if (characters.length && load_unsigned(units, characters.width) == '/')
        path->count = 0;
    if (path->count && path->items[path->count - 1] != '/' && !vector_push(path, '/'))
        return false;
    for (uint64_t i = 0; i < characters.length;) {
        if (!vector_push(path, string_next(python, units, characters.width, characters.length, &i)))
            return false;
    }
    return true;
}

/* Removes empty parts and ".". POSIX gives a meaning to exactly two slashes at the start. */
static void normalize(code_points *path)
{
    uint32_t *text = path->items;
    size_t slashes = 0;
    while (slashes < path->count && text[slashes] == '/')
        slashes++;
    size_t root = slashes == 2 ? 2 : slashes > 0;
    size_t kept = root;
    for (size_t start = slashes, end = 0; start < path->count; start = end + 1) {
        for (end = start; end < path->count && text[end] != '/';)
            end++;
        if (end == start || (end == start + 1 && text[start] == '.'))
            continue;
        if (kept > root)
            text[kept++] = '/';
        memmove(text + kept, text + start, (end - start) * sizeof *text);
        kept += end - start;
    }
    path->count = kept;
}

static bool read_path(struct python *python, struct object object, code_points *path)
{
    const char *slot = type_find_member(object.type, "_raw_paths") ? "_raw_paths" : "_parts";
    struct object list;
    struct known_items parts;
    if (!known_open_stored(python, object, slot, &list) ||
        !known_open_items(python, list, &parts) || !known_expect(parts.count <= MAX_PATH_LENGTH))
        return false;
    for (uint64_t i = 0; i < parts.count; i++) {
        struct object part;
        if (!known_open_item(python, parts, i, &part) || !join_part(python, part, path))
            return false;
    }
    normalize(path);
    return path->count || vector_push(path, '.');
}

static bool print_path(struct printer *printer, struct object object)
{
    struct python *python = printer->python;
    CLEANUP(vector_free) code_points path = {0};
    if (!check_rules(python, object) || !read_path(python, object, &path))
        return false;
    size_t shown = min_u64(path.count, max_u64(printer_room(printer), SHORTEST_CUT));
    char quote = quote_choose((const uint8_t *)path.items, shown, sizeof *path.items);
    text_printf(printer->out, "%s(%c", type_short_name(object.type), quote);
    for (size_t i = 0; i < shown; i++)
        quote_character(python, path.items[i], false, (uint32_t)quote, printer->out);
    text_append_char(printer->out, quote);
    return (shown == path.count || printer_cut(printer)) && print_text(printer, ")");
}

const struct known_class path_class = {
    .names = {"pathlib.PurePath", "pathlib._local.PurePath"},
    .print = print_path,
};
