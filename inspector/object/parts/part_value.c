#include "object/parts/part_value.h"

#include "object/integer.h"
#include "object/string.h"
#include "object/text/quote.h"
#include "object/text/real.h"
#include "object/types/flags.h"

enum {
    SHOWN_BYTES = 32,
    SHOWN_CHARACTERS = 64,
};

struct part_reader {
    struct python *python;
    struct object object;
    const struct object_parts *map;
    const struct part *part;
    uint64_t index;
    uint64_t number;
    struct text *note;
};

static bool is_field(const struct part_reader *reader, int64_t base, struct field field)
{
    return field.present && reader->part->offset == base + field.offset &&
           reader->part->bit_shift == field.bit_shift;
}

static void note_gc_head(const struct part_reader *reader)
{
    const struct layout *layout = reader->python->layout;
    int64_t head = -(int64_t)reader->map->prefix.gc_head;
    uint64_t link = reader->number & ~(uint64_t)GC_LINK_FLAGS;
    bool has_flags = !layout->gc_head.refs.present;
    if (is_field(reader, head, layout->gc_head.refs)) {
        int64_t refs = (int64_t)reader->number >> !reader->python->features.python2;
        text_append(reader->note, refs == GC_REFS_UNTRACKED ? "not tracked" : "tracked");
    } else if (is_field(reader, head, layout->gc_head.next) && has_flags) {
        text_append(reader->note, link ? "tracked by the collector" : "not tracked");
    } else if (is_field(reader, head, layout->gc_head.previous) && has_flags) {
        if (reader->number & GC_PREV_COLLECTING)
            text_append(reader->note, "being collected");
        else if (reader->number & GC_PREV_FINALIZED)
            text_append(reader->note, "finalized");
    }
}

static void note_header(const struct part_reader *reader, struct refcount refcount)
{
    static const char *const shared_states[] = {"", ", maybe weakly referenced",
                                                ", queued to merge", ", merged"};
    const struct layout *layout = reader->python->layout;
    if (is_field(reader, 0, layout->object.refcount) && refcount.immortal) {
        text_append(reader->note, "immortal");
    } else if (is_field(reader, 0, layout->object.local_refcount)) {
        text_append(reader->note,
                    refcount.immortal ? "immortal" : "the owning thread's references");
    } else if (is_field(reader, 0, layout->object.shared_refcount)) {
        int64_t count = (int64_t)reader->number >> SHARED_REFCOUNT_SHIFT;
        text_printf(reader->note, "%" PRId64 " from other threads%s%s",
                    count - (refcount.deferred ? DEFERRED_REFCOUNT_BIAS : 0),
                    shared_states[reader->number & SHARED_REFCOUNT_STATE_MASK],
                    refcount.deferred ? ", deferred" : "");
    } else if (is_field(reader, 0, layout->object.owning_thread)) {
        text_append(reader->note, reader->number ? "the owning thread" : "no owning thread");
    } else if (is_field(reader, 0, layout->object.gc_bits)) {
        text_append(reader->note,
                    reader->number & GC_BIT_TRACKED ? "tracked by the collector" : "not tracked");
    }
}

static bool note_size(const struct part_reader *reader)
{
    const struct layout *layout = reader->python->layout;
    struct field field =
        layout->integer.tag.present ? layout->integer.tag : layout->var_object.size;
    struct digits digits;
    if (reader->object.type->kind_id != KIND_INTEGER || !is_field(reader, 0, field))
        return true;
    if (!integer_digits(reader->python, reader->object.address, &digits))
        return false;
    text_printf(reader->note, "%s, %" PRIu64 " digit%s of %u bits",
                !digits.count     ? "zero"
                : digits.negative ? "negative"
                                  : "positive",
                digits.count, digits.count == 1 ? "" : "s", integer_digit_bits(reader->python));
    return true;
}

static bool note_inline_value(const struct part_reader *reader, struct part_value *result)
{
    struct python *python = reader->python;
    struct dict_cursor cursor;
    struct dict_entry entry;
    if (!reader->map->dict.values) {
        result->object = 0;
        text_append(reader->note, "no longer in use");
        return true;
    }
    if (!instance_open_shared_keys(python, reader->object.type, &cursor))
        return false;
    cursor.position = reader->index;
    if (!dict_next(&cursor, &entry) || entry.index != reader->index)
        return !cursor.failed;
    text_append_char(reader->note, '.');
    if (!string_append(python, entry.key, reader->note))
        return false;
    text_append(reader->note, reader->number ? " =" : " is not set");
    return true;
}

static bool note_role(const struct part_reader *reader, struct part_value *result)
{
    const struct dict_place *dict = &reader->map->dict;
    switch (reader->part->role) {
    case PART_DICT:
        result->object = reader->number ? dict->dict : 0;
        if (!reader->number && dict->dict)
            text_append(reader->note, "kept by the interpreter");
        else if (reader->number && !dict->dict)
            text_printf(reader->note, "tagged: the values array at " ADDRESS, dict->values);
        else if (!reader->number)
            text_append(reader->note, "no dict object yet");
        return true;
    case PART_VALUES:
        text_append(reader->note, reader->number ? "the values array" : "no values array");
        return true;
    case PART_WEAKLIST:
        text_append(reader->note, reader->number ? "" : "no weak references");
        return true;
    case PART_INLINE_VALUE:
        return note_inline_value(reader, result);
    default:
        return true;
    }
}

static void note_pointer(const struct part_reader *reader)
{
    struct python *python = reader->python;
    SCOPED_TEXT(string);
    struct symbol symbol;
    enum kind_id kind = reader->object.type->kind_id;
    bool may_be_unterminated = kind == KIND_BYTEARRAY || kind == KIND_STR;
    if (reader->part->holds == C_STRING && !may_be_unterminated &&
        read_c_string(python, reader->number, &string)) {
        quote_utf8(python, text_string(&string), min_u64(string.length, SHOWN_CHARACTERS),
                   reader->note);
        text_append(reader->note, string.length > SHOWN_CHARACTERS ? "…" : "");
    } else if (reader->part->holds == C_FUNCTION &&
               target_symbol_at(python->target, reader->number, &symbol) && symbol.name &&
               !symbol.offset) {
        text_append(reader->note, symbol.name);
    }
}

static void append_characters(const struct python *python, const struct part *part,
                              const uint8_t *units, uint64_t count, bool is_text, struct text *out)
{
    text_append_char(out, '\'');
    for (uint64_t i = 0; i < count;)
        quote_character(python, string_next(python, units, part->character_width, count, &i),
                        !is_text, '\'', out);
    text_append_char(out, '\'');
}

/* Reads a part that is not a single number, as text or as bytes. */
static bool read_run(const struct part_reader *reader, address_t address, struct text *out)
{
    const struct part *part = reader->part;
    uint32_t width = part->character_width;
    uint64_t shown = min_u64(part->size, width                        ? SHOWN_CHARACTERS * width
                                         : part->role == PART_PADDING ? WORD
                                                                      : SHOWN_BYTES);
    const uint8_t *bytes = read_bytes(reader->python, address, shown);
    if (!bytes)
        return false;
    if (width)
        append_characters(reader->python, part, bytes, shown / width,
                          reader->object.type->kind_id == KIND_STR, out);
    for (uint64_t i = 0; !width && i < shown; i++)
        text_printf(out, i ? " %02x" : "%02x", bytes[i]);
    text_append(out, shown < part->size ? "…" : "");
    return true;
}

static bool read_number(struct part_reader *reader, address_t address, struct text *out)
{
    const struct layout *layout = reader->python->layout;
    const struct part *part = reader->part;
    const uint8_t *bytes = read_bytes(reader->python, address, part->size);
    if (!bytes)
        return false;
    struct field field = {.size = (uint32_t)part->size,
                          .bit_shift = part->bit_shift,
                          .bit_width = part->bit_width,
                          .is_signed = part->holds == C_SIGNED};
    reader->number = load_field(bytes, field);

    bool is_link = part->offset < 0 || is_field(reader, 0, layout->object.owning_thread);
    if (part->holds == C_FLOAT)
        real_append(out, load_real(bytes, field.size), REAL_WITH_POINT);
    else if (part->holds == C_SIGNED)
        text_printf(out, "%" PRId64, (int64_t)reader->number);
    else if (part->holds == C_CHAR || (part->holds == C_UNSIGNED && !is_link))
        text_printf(out, "%" PRIu64, reader->number);
    else
        text_printf(out, ADDRESS, reader->number);
    return true;
}

bool part_value_read(struct python *python, struct object object, const struct object_parts *map,
                     const struct part *part, uint64_t index, struct part_value *result)
{
    struct part_reader reader = {python, object, map, part, index, 0, &result->note};
    address_t address = object.address + (uint64_t)part->offset + index * part->size;
    if (part->role == PART_SPARE_VALUES) {
        text_append(&result->value, "0x0");
        text_append(&result->note, "not set");
        return true;
    }
    if (part->character_width || part->holds == C_STRUCT || part->size > WORD)
        return read_run(&reader, address, &result->value);

    struct view header;
    if (!read_number(&reader, address, &result->value) ||
        !read_view(python, object.address, python->layout->object.shape, &header))
        return false;
    if (part->holds == C_OBJECT)
        result->object = reader.number;
    if (map->prefix.gc_head)
        note_gc_head(&reader);
    note_header(&reader, refcount_of(python, header));
    if (object.type->kind_id == KIND_TYPE && is_field(&reader, 0, python->layout->type.flags))
        flags_append(python, FLAGS_OF_TYPE, reader.number, reader.note);
    /* A lone char is as often a small number as a character, so it is shown as both. */
    if (part->holds == C_CHAR && reader.number >= ' ' && reader.number <= '~')
        quote_utf8(python, &(char){(char)reader.number}, 1, reader.note);
    if (reader.number)
        note_pointer(&reader);
    return note_size(&reader) && note_role(&reader, result);
}

void part_value_free(struct part_value *result)
{
    text_free(&result->value);
    text_free(&result->note);
}
