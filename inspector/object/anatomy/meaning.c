#include "object/anatomy/meaning.h"

#include "object/integer.h"
#include "object/kind.h"
#include "object/text/quote.h"
#include "object/text/real.h"
#include "object/types/flags.h"

enum {
    SHOWN_BYTES = 32,
    SHOWN_CHARACTERS = 64,
};

struct reading {
    struct python *python;
    struct object object;
    const struct anatomy *anatomy;
    const struct part *part;
    uint64_t index;
    uint64_t number;
    struct text *note;
};

static bool is_field(const struct reading *reading, int64_t base, struct field field)
{
    return field.present && reading->part->offset == base + field.offset &&
           reading->part->bit_shift == field.bit_shift;
}

static void note_gc_head(const struct reading *reading)
{
    const struct layout *layout = reading->python->layout;
    int64_t head = -(int64_t)reading->anatomy->prefix.gc_head;
    uint64_t link = reading->number & ~(uint64_t)GC_LINK_FLAGS;
    bool has_flags = !layout->gc_head.refs.present;
    if (is_field(reading, head, layout->gc_head.refs)) {
        int64_t refs = (int64_t)reading->number >> !reading->python->features.python2;
        text_append(reading->note, refs == GC_REFS_UNTRACKED ? "not tracked" : "tracked");
    } else if (is_field(reading, head, layout->gc_head.next) && has_flags) {
        text_append(reading->note, link ? "tracked by the collector" : "not tracked");
    } else if (is_field(reading, head, layout->gc_head.previous) && has_flags) {
        if (reading->number & GC_PREV_COLLECTING)
            text_append(reading->note, "being collected");
        else if (reading->number & GC_PREV_FINALIZED)
            text_append(reading->note, "finalized");
    }
}

static void note_header(const struct reading *reading, struct refcount refcount)
{
    static const char *const shared_states[] = {"", ", maybe weakly referenced",
                                                ", queued to merge", ", merged"};
    const struct layout *layout = reading->python->layout;
    if (is_field(reading, 0, layout->object.refcount) && refcount.immortal) {
        text_append(reading->note, "immortal");
    } else if (is_field(reading, 0, layout->object.local_refcount)) {
        text_append(reading->note,
                    refcount.immortal ? "immortal" : "the owning thread's references");
    } else if (is_field(reading, 0, layout->object.shared_refcount)) {
        int64_t count = (int64_t)reading->number >> SHARED_REFCOUNT_SHIFT;
        text_printf(reading->note, "%" PRId64 " from other threads%s%s",
                    count - (refcount.deferred ? DEFERRED_REFCOUNT_BIAS : 0),
                    shared_states[reading->number & SHARED_REFCOUNT_STATE_MASK],
                    refcount.deferred ? ", deferred" : "");
    } else if (is_field(reading, 0, layout->object.owning_thread)) {
        text_append(reading->note, reading->number ? "the owning thread" : "no owning thread");
    } else if (is_field(reading, 0, layout->object.gc_bits)) {
        text_append(reading->note,
                    reading->number & GC_BIT_TRACKED ? "tracked by the collector" : "not tracked");
    }
}

static bool note_size(const struct reading *reading)
{
    const struct layout *layout = reading->python->layout;
    struct field field =
        layout->integer.tag.present ? layout->integer.tag : layout->var_object.size;
    struct digits digits;
    if (reading->object.type->kind != &integer_kind || !is_field(reading, 0, field))
        return true;
    if (!integer_digits(reading->python, reading->object.address, &digits))
        return false;
    text_printf(reading->note, "%s, %" PRIu64 " digit%s of %u bits",
                !digits.count     ? "zero"
                : digits.negative ? "negative"
                                  : "positive",
                digits.count, digits.count == 1 ? "" : "s", integer_digit_bits(reading->python));
    return true;
}

static bool note_inline_value(const struct reading *reading, struct meaning *meaning)
{
    struct python *python = reading->python;
    address_t keys = 0;
    struct dict_cursor cursor;
    struct dict_entry entry;
    if (!reading->anatomy->dict.values) {
        meaning->object = 0;
        text_append(reading->note, "no longer in use");
        return true;
    }
    if (!instance_shared_keys(python, reading->object.type, &keys) ||
        !dict_open_keys(python, keys, &cursor))
        return false;
    cursor.position = reading->index;
    if (!dict_next(&cursor, &entry) || entry.index != reading->index)
        return !cursor.failed;
    text_append_char(reading->note, '.');
    if (!string_append(python, entry.key, reading->note))
        return false;
    text_append(reading->note, reading->number ? " =" : " is not set");
    return true;
}

static bool note_role(const struct reading *reading, struct meaning *meaning)
{
    const struct dict_place *dict = &reading->anatomy->dict;
    switch (reading->part->role) {
    case PART_DICT:
        meaning->object = reading->number ? dict->dict : 0;
        if (!reading->number && dict->dict)
            text_append(reading->note, "kept by the interpreter");
        else if (reading->number && !dict->dict)
            text_printf(reading->note, "tagged: the values array at " ADDRESS, dict->values);
        else if (!reading->number)
            text_append(reading->note, "no dict object yet");
        return true;
    case PART_VALUES:
        text_append(reading->note, reading->number ? "the values array" : "no values array");
        return true;
    case PART_WEAKLIST:
        text_append(reading->note, reading->number ? "" : "no weak references");
        return true;
    case PART_INLINE_VALUE:
        return note_inline_value(reading, meaning);
    default:
        return true;
    }
}

static void note_pointer(const struct reading *reading)
{
    struct python *python = reading->python;
    SCOPED_TEXT(string);
    struct symbol symbol;
    const struct kind *kind = reading->object.type->kind;
    bool may_be_unterminated = kind == &bytearray_kind || kind == &str_kind;
    if (reading->part->holds == C_STRING && !may_be_unterminated &&
        read_c_string(python, reading->number, &string)) {
        quote_utf8(python, text_string(&string), min_u64(string.length, SHOWN_CHARACTERS),
                   reading->note);
        text_append(reading->note, string.length > SHOWN_CHARACTERS ? "…" : "");
    } else if (reading->part->holds == C_FUNCTION &&
               target_symbol_at(python->target, reading->number, &symbol) && symbol.name &&
               !symbol.offset) {
        text_append(reading->note, symbol.name);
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

/* A part that is no single number. */
static bool read_run(const struct reading *reading, address_t address, struct text *out)
{
    const struct part *part = reading->part;
    uint32_t width = part->character_width;
    uint64_t shown = min_u64(part->size, width                        ? SHOWN_CHARACTERS * width
                                         : part->role == PART_PADDING ? WORD
                                                                      : SHOWN_BYTES);
    const uint8_t *bytes = read_bytes(reading->python, address, shown);
    if (!bytes)
        return false;
    if (width)
        append_characters(reading->python, part, bytes, shown / width,
                          reading->object.type->kind == &str_kind, out);
    for (uint64_t i = 0; !width && i < shown; i++)
        text_printf(out, i ? " %02x" : "%02x", bytes[i]);
    text_append(out, shown < part->size ? "…" : "");
    return true;
}

static bool read_number(struct reading *reading, address_t address, struct text *out)
{
    const struct layout *layout = reading->python->layout;
    const struct part *part = reading->part;
    const uint8_t *bytes = read_bytes(reading->python, address, part->size);
    if (!bytes)
        return false;
    struct field field = {.size = (uint32_t)part->size,
                          .bit_shift = part->bit_shift,
                          .bit_width = part->bit_width,
                          .is_signed = part->holds == C_SIGNED};
    reading->number = load_field(bytes, field);

    bool is_link = part->offset < 0 || is_field(reading, 0, layout->object.owning_thread);
    if (part->holds == C_FLOAT)
        real_append(out, load_real(bytes, field.size), REAL_WITH_POINT);
    else if (part->holds == C_SIGNED)
        text_printf(out, "%" PRId64, (int64_t)reading->number);
    else if (part->holds == C_CHAR || (part->holds == C_UNSIGNED && !is_link))
        text_printf(out, "%" PRIu64, reading->number);
    else
        text_printf(out, ADDRESS, reading->number);
    return true;
}

bool meaning_of(struct python *python, struct object object, const struct anatomy *anatomy,
                const struct part *part, uint64_t index, struct meaning *meaning)
{
    struct reading reading = {python, object, anatomy, part, index, 0, &meaning->note};
    address_t address = object.address + (uint64_t)part->offset + index * part->size;
    if (part->role == PART_SPARE_VALUES) {
        text_append(&meaning->value, "0x0");
        text_append(&meaning->note, "not set");
        return true;
    }
    if (part->character_width || part->holds == C_STRUCT || part->size > WORD)
        return read_run(&reading, address, &meaning->value);

    struct view header;
    if (!read_number(&reading, address, &meaning->value) ||
        !read_view(python, object.address, python->layout->object.shape, &header))
        return false;
    if (part->holds == C_OBJECT)
        meaning->object = reading.number;
    if (anatomy->prefix.gc_head)
        note_gc_head(&reading);
    note_header(&reading, refcount_of(python, header));
    if (object.type->kind == &type_kind && is_field(&reading, 0, python->layout->type.flags))
        flags_append(python, FLAGS_OF_TYPE, reading.number, reading.note);
    /* A lone char is as often a small number as a character, so it is shown as both. */
    if (part->holds == C_CHAR && reading.number >= ' ' && reading.number <= '~')
        quote_utf8(python, &(char){(char)reading.number}, 1, reading.note);
    if (reading.number)
        note_pointer(&reading);
    return note_size(&reading) && note_role(&reading, meaning);
}

void meaning_free(struct meaning *meaning)
{
    text_free(&meaning->value);
    text_free(&meaning->note);
}
