#include "runtime/source/code_summary.h"

#include "base/vector.h"
#include "object/children.h"
#include "object/integer.h"
#include "object/string.h"
#include "object/text/real.h"

enum {
    MAX_WORDS = 2048, /* kept low, as they are read during the pause */
    MAX_CONSTANT_DEPTH = 32,
};

struct collector {
    struct python *python;
    struct arena *arena;
    VECTOR(struct code_word) words;
    struct text scratch;
    size_t object_count;
    unsigned depth;
    uint64_t first_index; /* of the outermost tuple's items */
    uint8_t argument;     /* of that tuple's present item, and of all that is in it */
};

static bool add_code(struct collector *collector, const struct code *code);
static bool add_child(struct child_visitor *visitor, const struct child *child);

static bool append_text(struct python *python, struct object object, struct text *out)
{
    const struct layout *layout = python->layout;
    struct characters characters;
    struct view real;
    int64_t integer = 0;
    if (has_characters(object))
        return string_characters(python, object, &characters) &&
               (characters.length > MAX_WORD_LENGTH || string_append(python, object.address, out));
    if (object.type->kind_id == KIND_REAL) {
        if (!read_view(python, object.address, layout->real.shape, &real))
            return false;
        real_append(out, view_real(real, layout->real.value), REAL_WITH_POINT);
    } else if (integer_read(python, object.address, &integer)) {
        text_printf(out, "%" PRId64, integer);
    } else {
        return error_last()->code == ERROR_UNSUPPORTED;
    }
    return true;
}

/* Only unnamed code, such as a lambda, is part of the outer code's statements. */
static bool add_inner_code(struct collector *collector, address_t address)
{
    struct python *python = collector->python;
    struct code code;
    return code_open(python, address, &code) &&
           string_append_field(python, address, python->layout->code.name, &collector->scratch) &&
           (*text_string(&collector->scratch) != '<' || add_code(collector, &code));
}

static bool add_object(struct collector *collector, struct object object)
{
    const struct kind *kind = object.type->kind;
    struct child_visitor visitor = {.visit = add_child, .context = collector};
    text_truncate(&collector->scratch, 0);
    if (object.type->kind_id == KIND_TUPLE || object.type->kind_id == KIND_SET)
        return kind->items(collector->python, object, &visitor);
    if (object.type->kind_id == KIND_CODE)
        return add_inner_code(collector, object.address);
    if (!append_text(collector->python, object, &collector->scratch))
        return false;
    struct code_word word = {text_keep(&collector->scratch, collector->arena), collector->argument};
    return word.text && vector_push(&collector->words, word);
}

static bool add_child(struct child_visitor *visitor, const struct child *child)
{
    struct collector *collector = visitor->context;
    struct object object;
    if (++collector->object_count > MAX_WORDS || collector->depth == MAX_CONSTANT_DEPTH)
        return fail(ERROR_UNSUPPORTED, "the code has too many constants");
    if (!collector->depth)
        collector->argument = (uint8_t)(collector->first_index + child->index);
    collector->depth++;
    bool added =
        object_open(collector->python, child->object, &object) && add_object(collector, object);
    collector->depth--;
    return added;
}

static bool add_tuple(struct collector *collector, const struct code *code, struct field field,
                      uint64_t first_index)
{
    struct object tuple;
    if (!collector->depth)
        collector->first_index = first_index;
    return !field.present ||
           (object_open_as(collector->python, view_get(code->view, field), KIND_TUPLE, &tuple) &&
            add_object(collector, tuple));
}

/* Before 3.11, free variables are numbered after the cells. */
static bool add_code(struct collector *collector, const struct code *code)
{
    const struct layout *layout = collector->python->layout;
    return add_tuple(collector, code, layout->code.names, 0) &&
           add_tuple(collector, code, layout->code.cell_names, 0) &&
           add_tuple(collector, code, layout->code.free_names, code->names[1].count) &&
           add_tuple(collector, code, layout->code.other_names, 0) &&
           add_tuple(collector, code, layout->code.constants, 0);
}

static bool read_words(struct python *python, const struct code *code, struct arena *arena,
                       struct code_summary *summary)
{
    struct collector collector = {.python = python, .arena = arena};
    if (add_code(&collector, code)) {
        summary->word_count = collector.words.count;
        summary->words =
            arena_copy(arena, collector.words.items, summary->word_count * sizeof *summary->words);
    }
    vector_free(&collector.words);
    text_free(&collector.scratch);
    return summary->words != NULL;
}

static bool read_instructions(struct python *python, const struct code *code, struct arena *arena,
                              struct code_summary *summary)
{
    struct line_table *table = &summary->table;
    address_t start = 0;
    if (!code_line_table(python, code, table) ||
        !(table->bytes = arena_copy(arena, table->bytes, table->size)) ||
        !code_bytecode(python, code, 0, &start, &summary->bytecode_size))
        return false;
    const uint8_t *bytes = read_bytes(python, start, summary->bytecode_size);
    return bytes && (summary->bytecode = arena_copy(arena, bytes, summary->bytecode_size));
}

bool code_summary_read(struct python *python, const struct code *code, struct arena *arena,
                       struct code_summary *summary)
{
    if (!read_instructions(python, code, arena, summary) ||
        !read_words(python, code, arena, summary))
        return error_is_damage() || error_last()->code == ERROR_UNSUPPORTED;
    /* Code with no names or constants has no Python source, like Cython's for a traceback. */
    if (!summary->word_count)
        summary->bytecode = NULL;
    return true;
}
