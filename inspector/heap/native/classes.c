/* The layout of a vtable and of std::type_info is that of the Itanium C++ ABI, section 2.9. */
#include "heap/native/classes.h"

#include "base/demangle.h"
#include "target/modules/module.h"

enum {
    LONGEST_MANGLED_NAME = 1024,
    LONGEST_NAME = 200,
};

struct vtable {
    uint32_t name;         /* 0 if the address is no vtable's */
    uint32_t value_offset; /* of the class's own fields in a block */
};

/* Reads a word of a binary that points into a binary. */
static bool read_link(struct python *python, address_t location, address_t *link)
{
    return read_word(python, location, link) && target_module_at(python->target, *link);
}

static bool append_mangled_name(struct python *python, address_t vtable, struct text *out)
{
    uint64_t offset_to_top = 0;
    address_t type_info = 0;
    address_t own_vtable = 0;
    address_t name = 0;
    if (!read_word(python, vtable - 2 * WORD, &offset_to_top) || offset_to_top ||
        !read_link(python, vtable - WORD, &type_info) ||
        !read_link(python, type_info, &own_vtable) || !read_link(python, type_info + WORD, &name))
        return false;
    for (const uint8_t *byte;
         out->length < LONGEST_MANGLED_NAME && (byte = read_bytes(python, name, 1)); name++) {
        if (!*byte)
            return true;
        /* GCC marks the name of a class that is local to its file. */
        if (*byte != '*' || out->length)
            text_append_char(out, (char)*byte);
    }
    return false;
}

/* std::make_shared() puts the value after a control block, whose class has the value's as its first
 * argument. Returns the length of that argument, and moves `*name` to it; else 0. */
static size_t find_shared_value(const char **name)
{
    static const char *const wrappers[] = {"std::_Sp_counted_ptr_inplace<",
                                           "std::__1::__shared_ptr_emplace<"};
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        if (strncmp(*name, wrappers[i], strlen(wrappers[i])) != 0)
            continue;
        const char *end = *name += strlen(wrappers[i]);
        for (int nesting = 0; *end && (nesting || *end != ','); end++)
            nesting += (*end == '<' || *end == '(') - (*end == '>' || *end == ')');
        return (size_t)(end - *name);
    }
    return 0;
}

static bool describe(struct native *native, address_t address, struct vtable *vtable)
{
    SCOPED_TEXT(mangled);
    SCOPED_TEXT(demangled);
    SCOPED_TEXT(name);
    if (!append_mangled_name(native->heap->python, address, &mangled) ||
        !demangle_append_type(text_string(&mangled), &demangled))
        return text_check(&mangled) && text_check(&demangled);
    const char *start = text_string(&demangled);
    size_t length = find_shared_value(&start);
    vtable->value_offset = length ? 2 * WORD : 0;
    text_append_bytes(&name, start, length ? length : strlen(start));
    text_shorten(&name, LONGEST_NAME);
    return text_check(&demangled) && native_intern_name(native, NAME_CLASS, &name, &vtable->name);
}

/* Returns NULL on failure. */
static const struct vtable *vtable_at(struct native *native, struct address_map *known,
                                      address_t address)
{
    static const struct vtable none;
    struct vtable *vtable = address_map_get(known, address);
    if (vtable)
        return vtable;
    if (!address || address % WORD || !target_module_at(native->heap->python->target, address))
        return &none;
    return (vtable = arena_alloc(&native->arena, 1, sizeof *vtable)) &&
                   describe(native, address, vtable) && address_map_put(known, address, vtable)
               ? vtable
               : NULL;
}

static bool add_buffer(const struct native *native, const struct native_block *block,
                       const struct vtable *vtable, data_buffer_list *buffers)
{
    const char *class = native->names.items[vtable->name].text;
    uint64_t size = block->size - min_u64(vtable->value_offset, block->size);
    const uint8_t *bytes =
        extents_peek(&native->heap->map.extents, block->start + vtable->value_offset, size);
    struct data_buffer buffer;
    return !bytes ||
           !(arrow_buffer_data(class, bytes, size, &buffer) ||
             torch_storage_data(class, bytes, size, &buffer)) ||
           vector_push(buffers, buffer);
}

bool classes_find(struct native *native, data_buffer_list *buffers)
{
    CLEANUP(address_map_free) struct address_map known = {0};
    vector_for_each (block, &native->blocks) {
        const uint8_t *head = extents_peek(&native->heap->map.extents, block->start, WORD);
        const struct vtable *vtable = vtable_at(native, &known, head ? load_word(head) : 0);
        if (!vtable)
            return false;
        block->class = vtable->name;
        if (block->class && !add_buffer(native, block, vtable, buffers))
            return false;
    }
    return true;
}
