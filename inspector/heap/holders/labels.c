#include "heap/holders/labels.h"

#include "heap/holders/reference_name.h"
#include "heap/size.h"
#include "object/children.h"
#include "object/class.h"
#include "object/dict.h"
#include "object/string.h"
#include "object/text/repr.h"

enum {
    LONGEST_LABEL = 400
};

static const struct label any_item = {.kind = LABEL_ITEM, .text = "[*]"};

/* Of several objects that share a __dict__, the last wins, whichever worker comes first. A dict
 * that is its own __dict__ holds data. */
static bool claim_dict(struct worker *worker, const struct heap_object *owner, void *context)
{
    address_t address = 0;
    if (!heap_object_dict(worker, owner, &address))
        return false;
    object_id dict = object_set_id(worker->heap->objects, address);
    object_id *known = (object_id *)context + dict;
    object_id seen = NO_OBJECT;
    while (dict && dict != owner->id && seen < owner->id &&
           !__atomic_compare_exchange_n(known, &seen, owner->id, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
    }
    return true;
}

bool labeler_start(struct labeler *labeler, struct heap *heap, bool shows_values)
{
    labeler->heap = heap;
    labeler->shows_values = shows_values;
    size_t block_count = labeler->native ? labeler->native->blocks.count : 0;
    labeler->owners = flat_array(heap->objects->count + block_count, sizeof *labeler->owners);
    return labeler->owners && heap_visit_all(heap, "finding owners", claim_dict, labeler->owners);
}

bool labeler_start_for_graph(struct labeler *labeler, const struct graph *graph, bool shows_values)
{
    labeler->native = graph->native;
    return labeler_start(labeler, graph->heap, shows_values);
}

void labeler_free(struct labeler *labeler)
{
    free(labeler->owners);
    address_map_free(&labeler->by_hash);
    address_map_free(&labeler->by_class);
    address_map_free(&labeler->by_key);
    address_map_free(&labeler->by_field);
    address_map_free(&labeler->by_offset);
    text_free(&labeler->latest);
    arena_free(&labeler->arena);
}

static const char *keep(struct labeler *labeler, const char *string)
{
    SCOPED_TEXT(text);
    text_append(&text, string);
    text_shorten(&text, LONGEST_LABEL);
    if (!text_check(&text))
        return NULL;
    uint64_t hash = 0;
    for (size_t i = 0; i < text.length; i++)
        hash = (hash ^ (uint8_t)text.bytes[i]) * UINT64_C(0x100000001b3);
    char *kept = NULL;
    while ((kept = address_map_get(&labeler->by_hash, hash)) && !text_equals(&text, kept))
        hash++;
    if (kept)
        return kept;
    kept = text_keep(&text, &labeler->arena);
    return kept && address_map_put(&labeler->by_hash, hash, kept) ? kept : NULL;
}

const char *labeler_keep(struct labeler *labeler, const struct text *text)
{
    return text_check(text) ? keep(labeler, text_string(text)) : NULL;
}

static const char *remember(struct labeler *labeler, struct address_map *map, uint64_t key,
                            const char *string)
{
    const char *kept = keep(labeler, string);
    return kept && address_map_put(map, key, (void *)kept) ? kept : NULL;
}

static bool format_item(struct labeler *labeler, struct object holder, address_t key,
                        struct arena *arena, struct reference_name *reference_name)
{
    struct child child = {.via = VIA_KEY, .key = key};
    struct reference item = {.kind = REFERENCE_CHILD, .child = &child};
    return reference_name_make(labeler->heap->python, holder, &item, arena, reference_name);
}

static bool label_data_key(struct labeler *labeler, struct object holder, address_t key,
                           struct label *label)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct reference_name reference_name;
    *label = any_item;
    if (!labeler->shows_values)
        return true;
    if (!format_item(labeler, holder, key, &arena, &reference_name))
        return false;
    text_truncate(&labeler->latest, 0);
    text_append(&labeler->latest, reference_name.text);
    *label = (struct label){.kind = LABEL_KEY, .text = text_string(&labeler->latest)};
    return text_check(&labeler->latest);
}

/* In a namespace, an identifier is a name. Any other key was put there as data. */
static bool label_name_key(struct labeler *labeler, struct object holder, address_t key,
                           enum label_kind kind, struct label *label)
{
    const char *name = address_map_get(&labeler->by_key, key);
    if (!name) {
        CLEANUP(arena_free) struct arena arena = {0};
        struct reference_name reference_name;
        if (!format_item(labeler, holder, key, &arena, &reference_name) ||
            !(name = remember(labeler, &labeler->by_key, key,
                              reference_name.name ? reference_name.name + 1 : "")))
            return false;
    }
    *label = (struct label){.kind = kind, .text = name};
    return *name || label_data_key(labeler, holder, key, label);
}

static bool label_field(struct labeler *labeler, const char *name, enum label_kind kind,
                        struct label *label)
{
    const char *text = address_map_get(&labeler->by_field, (uintptr_t)name);
    text = text ? text : remember(labeler, &labeler->by_field, (uintptr_t)name, name);
    *label = (struct label){.kind = kind, .text = text};
    return text;
}

static bool label_child(struct labeler *labeler, const struct heap_object *holder,
                        const struct child *child, struct label *label)
{
    switch (child->via) {
    case VIA_INDEX:
        *label = (struct label){.kind = LABEL_INDEX, .index = child->index};
        return true;
    case VIA_ELEMENT:
        return label_field(labeler, "{<element>}", LABEL_ITEM, label);
    case VIA_FIELD:
        return label_field(labeler, child->name, LABEL_FIELD, label);
    case VIA_LOCAL:
        return label_name_key(labeler, holder->object, child->key, LABEL_VARIABLE, label);
    case VIA_KEY:
        if (!labeler->owners[holder->id])
            return label_data_key(labeler, holder->object, child->key, label);
        break;
    case VIA_ATTRIBUTE:
        if (child->name)
            return label_field(labeler, child->name, LABEL_ATTRIBUTE, label);
        break;
    }
    return label_name_key(labeler, holder->object, child->key, LABEL_ATTRIBUTE, label);
}

static bool label_inferred(struct labeler *labeler, struct object holder,
                           const struct reference *reference, struct label *label)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct reference_name reference_name;
    /* Offsets are aligned, which leaves the lowest bit to tell a block from a word. */
    uint64_t offset = reference->block_location ? reference->block_location - holder.address + 1
                                                : reference->location - holder.address;
    offset = reference->is_in_plain_block ? UINT64_MAX : offset;
    *label = (struct label){LABEL_INFERRED, address_map_get(&labeler->by_offset, offset), 0};
    return label->text ||
           (reference_name_make(labeler->heap->python, holder, reference, &arena,
                                &reference_name) &&
            (label->text = remember(labeler, &labeler->by_offset, offset, reference_name.pattern)));
}

bool label_reference(struct labeler *labeler, const struct heap_object *holder,
                     const struct reference *reference, struct label *label)
{
    if (reference->kind == REFERENCE_CHILD)
        return label_child(labeler, holder, reference->child, label);
    if (reference->kind == REFERENCE_KEY)
        return label_field(labeler, "{<key>}", LABEL_ITEM, label);
    if (reference->kind == REFERENCE_TYPE)
        return label_field(labeler, "__class__", LABEL_ATTRIBUTE, label);
    return label_inferred(labeler, holder->object, reference, label);
}

void label_generalize(struct label *label)
{
    if (label->kind == LABEL_INDEX || label->kind == LABEL_KEY)
        *label = any_item;
}

void label_append(const struct label *label, struct text *out)
{
    if (label->kind == LABEL_INDEX)
        text_printf(out, "[%" PRIu64 "]", label->index);
    else if (label->kind == LABEL_ATTRIBUTE)
        text_printf(out, ".%s", label->text);
    else if (label->kind == LABEL_VARIABLE)
        text_printf(out, ".f_locals['%s']", label->text);
    else if (label->kind == LABEL_FIELD)
        text_printf(out, ".<%s>", label->text);
    else
        text_append(out, label->text);
}

const char *label_class(struct labeler *labeler, const struct heap_object *found)
{
    const struct native *native = labeler->native;
    if (!found->profile)
        return native_name(native, native_block(native, found->id))->text;
    struct python *python = labeler->heap->python;
    struct tally tally = {.class = class_address_of(python, found)};
    const char *name = address_map_get(&labeler->by_class, tally.class);
    return name ? name
                : remember(labeler, &labeler->by_class, tally.class, tally_name(python, &tally));
}

static bool append_module_name(struct python *python, struct object module, struct text *out)
{
    address_t dict = 0;
    struct dict_entry name;
    return read_field(python, module.address, python->layout->module.dict, &dict) &&
           dict_find(python, dict, "__name__", &name) &&
           (!name.value || string_append(python, name.value, out));
}

static bool append_class_name(struct python *python, struct object object, struct text *out)
{
    struct class class;
    if (!class_open(python, object.address, &class))
        return false;
    text_append(out, class_name(python, &class));
    return true;
}

bool label_append_name(struct labeler *labeler, struct object object, struct text *out)
{
    struct python *python = labeler->heap->python;
    size_t start = out->length;
    bool is_read = true;
    if (!object.type)
        return true;
    if (object.type->kind_id == KIND_MODULE)
        is_read = append_module_name(python, object, out);
    else if (object.type->kind_id == KIND_FUNCTION)
        is_read = string_append_field(python, object.address, python->layout->function.name, out);
    else if (is_class(object))
        is_read = append_class_name(python, object, out);
    if (!is_read)
        text_truncate(out, start);
    text_shorten(out, start + LONGEST_LABEL);
    return (is_read || heap_recover_object(labeler->heap)) && text_check(out);
}

bool label_append_value(struct labeler *labeler, struct object object, struct text *out)
{
    if (!object.type)
        return true;
    enum kind_id kind = object.type->kind_id;
    CLEANUP(repr_free) struct repr repr = {0};
    if (!labeler->shows_values || !(has_characters(object) || kind == KIND_INTEGER ||
                                    kind == KIND_MACHINE_INT || kind == KIND_REAL))
        return true;
    if (!repr_make(labeler->heap->python, object.address, REPR_BRIEF, &repr))
        return false;
    text_append(out, text_string(&repr.text));
    return true;
}

const char *label_roots(enum root_kind kind)
{
    static const char *const names[] = {
        [ROOT_MODULE] = "(modules)",
        [ROOT_LOCAL] = "(running frames)",
        [ROOT_THREAD] = "(threads)",
        [ROOT_INTERPRETER] = "(interpreters)",
        [ROOT_STATIC] = "(static or immortal)",
        [ROOT_LIBRARY] = "(C libraries)",
        [ROOT_UNOWNED] = "(no known owner)",
        [ROOT_C] = "(held from C)",
        [ROOT_UNCOLLECTABLE] = "(uncollectable)",
        [ROOT_UNKNOWN] = "(not known if collectable)",
        [ROOT_GARBAGE] = "(cyclic garbage)",
    };
    return names[kind];
}
