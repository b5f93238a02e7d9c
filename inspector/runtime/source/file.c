#include "runtime/source/file.h"

#include "target/named_file.h"

#include <iconv.h>
#include <string.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define ENCODING_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

enum {
    UTF8_MOST_BYTES = 4
};

/* Reads the whole file. `*text` stays NULL if the file is not available. */
static bool read_text(struct sources *sources, struct source_file *file, char **text)
{
    CLEANUP(close_descriptor) int descriptor = target_open_file(sources->target, file->path);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0 || status.st_size > MAX_SOURCE_BYTES)
        return true;
    file->is_newer = target_predates_file(sources->target, descriptor);
    char *bytes = arena_alloc(&sources->arena, status.st_size + 1, 1);
    if (bytes && read(descriptor, bytes, status.st_size) == status.st_size)
        *text = bytes;
    return bytes != NULL;
}

/* Finds the encoding that a PEP 263 comment declares. Leaves `name` empty if there is none. */
static void find_encoding(const char *text, struct text *name)
{
    for (int count = 0; count < 2 && *text && !name->length; count++) {
        size_t length = strcspn(text, "\n");
        const char *word = memmem(text, length, "coding", strlen("coding"));
        if (word && text[strspn(text, " \t\f")] == '#') {
            word += strlen("coding");
            size_t skipped = *word == ':' || *word == '=' ? 1 + strspn(word + 1, " \t") : 0;
            text_append_bytes(name, word + skipped,
                              skipped ? strspn(word + skipped, ENCODING_CHARACTERS) : 0);
        }
        text += length + (text[length] != '\0');
    }
}

/* Text in an encoding that iconv does not know stays as it is, and is shown with escapes. */
static bool decode(struct sources *sources, char **text)
{
    SCOPED_TEXT(name);
    find_encoding(*text, &name);
    const char *encoding = text_string(&name);
    for (char *mark = strchr(encoding, '_'); mark; mark = strchr(mark, '_'))
        *mark = '-'; /* Python accepts both, as in euc_jp */
    if (!*encoding || strncasecmp(encoding, "utf", strlen("utf")) == 0)
        return true;
    iconv_t converter = iconv_open("UTF-8", strcasecmp(encoding, "latin-1") ? encoding : "latin1");
    if ((intptr_t)converter == -1)
        return true;
    char *from = *text;
    size_t left = strlen(from);
    size_t room = left * UTF8_MOST_BYTES;
    char *converted = arena_alloc(&sources->arena, room + 1, 1);
    char *to = converted;
    if (converted && iconv(converter, &from, &left, &to, &room) != (size_t)-1)
        *text = converted;
    iconv_close(converter);
    return converted != NULL;
}

/* Python ends a line at \n, \r\n or \r. */
static char *after_line_end(char *end)
{
    return end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
}

static bool split_lines(struct sources *sources, char *text, struct source_file *file)
{
    size_t count = 0;
    for (char *line = text; *line; line = after_line_end(line + strcspn(line, "\r\n")))
        count++;
    file->lines = arena_alloc(&sources->arena, count + 1, sizeof *file->lines);
    while (file->lines && file->line_count < count) {
        char *end = text + strcspn(text, "\r\n");
        file->lines[file->line_count++] = text;
        text = after_line_end(end);
        *end = '\0';
    }
    return file->lines != NULL;
}

/* A name in angle brackets, such as <string>, does not name a file. */
static bool load(struct sources *sources, struct source_file *file)
{
    char *text = NULL;
    if (file->path[0] != '<' && !read_text(sources, file, &text))
        return false;
    if (text && strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    return !text || (decode(sources, &text) && split_lines(sources, text, file));
}

struct source_file *sources_open(struct sources *sources, const char *path)
{
    uint64_t hash = 0;
    for (const char *character = path; *character; character++)
        hash = hash * 131 + (uint8_t)*character;
    struct source_file *first = address_map_get(&sources->files, hash);
    for (struct source_file *file = first; file; file = file->same_hash) {
        if (strcmp(file->path, path) == 0)
            return file;
    }
    struct source_file *file = arena_alloc(&sources->arena, 1, sizeof *file);
    if (!file)
        return NULL;
    file->same_hash = first;
    file->path = arena_copy(&sources->arena, path, strlen(path));
    return file->path && load(sources, file) && address_map_put(&sources->files, hash, file) ? file
                                                                                             : NULL;
}

void sources_free(struct sources *sources)
{
    address_map_free(&sources->files);
    arena_free(&sources->arena);
}

const char *source_text(const struct source_file *file, int line)
{
    bool is_there = line > 0 && (size_t)line <= file->line_count;
    return is_there && !file->has_changed ? file->lines[line - 1] : NULL;
}
