#include "report/folded.h"

#include "base/escape.h"

/* The format has no escapes. A semicolon would end the name, and some tools skip a line at a #. */
static void append_name(struct text *out, const char *name)
{
    while (*name) {
        size_t plain = strcspn(name, ";#");
        escape_bytes(out, name, plain, ESCAPE_CONTROLS);
        name += plain;
        if (*name)
            escape_code_point(out, (unsigned char)*name++);
    }
}

static void append_stack(struct text *out, const flame_list *flames, const struct flame *flame)
{
    if (flame->parent) {
        append_stack(out, flames, &flames->items[flame->parent]);
        text_append_char(out, ';');
    }
    append_name(out, flame->text);
}

bool folded_write(struct export_file *file, const flame_list *flames, uint64_t *stacks)
{
    vector_for_each (flame, flames) {
        if (!flame->bytes)
            continue;
        ++*stacks;
        append_stack(&file->pending, flames, flame);
        text_printf(&file->pending, " %" PRIu64 "\n", flame->bytes);
        if (!export_file_drain(file))
            return false;
    }
    return true;
}
