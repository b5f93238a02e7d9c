#include "runtime/waits/managers.h"

#include "object/frames/frame_facts.h"
#include "object/frames/generator.h"
#include "object/string.h"

enum {
    MAX_NESTED_MANAGERS = 8,
    MAX_STACKED_EXITS = 256,
    MAX_MANAGERS = 1 << 16, /* of one stack */
};

/* From 3.11, returns the depth of the innermost handler that covers the frame's instruction. */
static uint64_t handler_depth(struct python *python, const struct frame *frame)
{
    struct object table;
    struct characters bytes;
    const uint8_t *next = NULL;
    if (!object_open_field(python, frame->code, python->layout->code.handlers, &table) ||
        !string_characters(python, table, &bytes) || !bytes.length ||
        !(next = read_bytes(python, bytes.data, bytes.length)))
        return 0;
    uint64_t instruction = (uint64_t)frame->offset / CODE_UNIT;
    for (const uint8_t *end = next + bytes.length; next < end;) {
        uint64_t entry[HANDLER_FIELDS] = {0};
        for (size_t field = 0; field < HANDLER_FIELDS && next < end; next++) {
            entry[field] = entry[field] << VARINT_BITS | (*next & (VARINT_CONTINUES - 1));
            field += !(*next & VARINT_CONTINUES);
        }
        if (instruction - entry[HANDLER_START] < entry[HANDLER_LENGTH])
            return entry[HANDLER_DEPTH] >> 1;
    }
    return 0;
}

/*
 * A frame that calls C does not record how deep its value stack is. But an exception would unwind
 * that stack only to the depth of the innermost handler, so the values below are alive. They
 * include the __exit__ of each block that has been entered, and not of one that is still being
 * entered.
 */
static uint64_t protected_depth(struct python *python, const struct frame *frame)
{
    const struct layout *layout = python->layout;
    if (layout->code.handlers.present)
        return handler_depth(python, frame);
    struct field blocks = layout->frame.blocks;
    uint64_t count = peek_field(python, frame->address, layout->frame.block_count);
    if (!count || count > blocks.count)
        return 0;
    address_t innermost = frame->address + blocks.offset + (count - 1) * blocks.size;
    return peek_field(python, innermost,
                      (struct field){.offset = TRY_BLOCK_DEPTH_OFFSET, .size = sizeof(int32_t)});
}

static address_t stack_value(struct python *python, const struct frame *frame, uint64_t index)
{
    struct child slot = {0};
    address_t location = frame_slot(python->layout, frame, frame->variable_count + index);
    return frame_read_slot(python, location, &slot) ? slot.object : 0;
}

static bool is_c_exit(struct python *python, address_t function)
{
    const struct layout *layout = python->layout;
    SCOPED_TEXT(name);
    address_t definition = peek_field(python, function, layout->c_function.definition);
    return read_c_string(python, peek_field(python, definition, layout->method_def.name), &name) &&
           text_equals(&name, "__exit__");
}

struct manager {
    address_t object;    /* 0 if there is none */
    address_t exit_code; /* 0 if its __exit__ is in C */
};

/* `with` keeps a bound __exit__; from 3.14 it keeps the function, and the manager in the next slot.
 */
static struct manager manager_of(struct python *python, address_t exit, address_t next)
{
    const struct layout *layout = python->layout;
    const struct type *type = peek_type(python, exit);
    if (type && type->kind_id == KIND_METHOD) {
        next = peek_field(python, exit, layout->method.self);
        exit = peek_field(python, exit, layout->method.function);
        type = peek_type(python, exit);
    }
    address_t code = 0;
    address_t name = 0;
    if (type && type->kind_id == KIND_C_FUNCTION && is_c_exit(python, exit))
        return (struct manager){.object = peek_field(python, exit, layout->c_function.self)};
    /* A function of Cython's, as gevent's locks have, starts as a built-in one does. */
    if (type && strstr(type->c_name, "cython_function_or_method"))
        return (struct manager){.object = is_c_exit(python, exit) ? next : 0};
    if (type && type->kind_id == KIND_METHOD_DESCRIPTOR) {
        name =
            peek_field(python, exit, layout->member_descriptor.name); /* as in every descriptor */
    } else if (type && type->kind_id == KIND_FUNCTION) {
        code = peek_field(python, exit, layout->function.code);
        name = peek_field(python, code, layout->code.name);
    }
    return (struct manager){peek_is_text(python, name, "__exit__") ? next : 0, code};
}

/* Returns `self.name`, if that __exit__ does nothing but call its release() or its __exit__(). */
static address_t wrapped_lock(struct python *python, struct manager manager)
{
    SCOPED_TEXT(attribute);
    struct name_run names = peek_used_names(python, manager.exit_code);
    address_t method = names.count == 2 ? peek_word(python, names.items + WORD) : 0;
    bool is_wrapper =
        (peek_is_text(python, method, "release") || peek_is_text(python, method, "__exit__")) &&
        string_append(python, peek_word(python, names.items), &attribute);
    return is_wrapper ? peek_attribute(python, manager.object, text_string(&attribute)) : 0;
}

static bool add_frame(struct python *python, const struct frame *frame, unsigned nesting,
                      address_list *managers);
static bool add_manager(struct python *python, struct manager manager, unsigned nesting,
                        address_list *managers);

/* Lib/contextlib.py: each entry of an ExitStack ends with a bound __exit__ or another callback. */
static bool add_stacked(struct python *python, address_t stack, unsigned nesting,
                        address_list *managers)
{
    CLEANUP(vector_free) address_list entries = {0};
    CLEANUP(vector_free) address_list parts = {0};
    peek_elements(python, peek_attribute(python, stack, "_exit_callbacks"), MAX_STACKED_EXITS,
                  &entries);
    vector_for_each (entry, &entries) {
        parts.count = 0;
        peek_elements(python, *entry, 2, &parts);
        if (parts.count == 2 &&
            !add_manager(python, manager_of(python, parts.items[1], 0), nesting, managers))
            return false;
    }
    return true;
}

static bool add_manager(struct python *python, struct manager manager, unsigned nesting,
                        address_list *managers)
{
    if (!manager.object || nesting > MAX_NESTED_MANAGERS || managers->count >= MAX_MANAGERS)
        return true;
    if (!vector_push(managers, manager.object))
        return false;
    if (!manager.exit_code)
        return true;
    address_t lock = wrapped_lock(python, manager);
    if (lock)
        return vector_push(managers, lock);
    address_t inner = peek_attribute(python, manager.object, MANAGER_GENERATOR);
    struct generator generator;
    if (is_exactly(python, inner, KIND_GENERATOR) && generator_open(python, inner, &generator))
        return generator.state != GENERATOR_SUSPENDED ||
               add_frame(python, &generator.frame, nesting + 1, managers);
    return add_stacked(python, manager.object, nesting + 1, managers);
}

static bool add_frame(struct python *python, const struct frame *frame, unsigned nesting,
                      address_list *managers)
{
    struct code code;
    uint64_t depth = frame->is_leaving ? 0 : protected_depth(python, frame);
    if (!depth || !code_open(python, frame->code, &code) ||
        frame->variable_count != code.variable_count ||
        depth > code.slot_count - code.variable_count)
        return true;
    for (uint64_t i = 0; i < depth; i++) {
        address_t next = i + 1 < depth ? stack_value(python, frame, i + 1) : 0;
        struct manager manager = manager_of(python, stack_value(python, frame, i), next);
        if (!add_manager(python, manager, nesting, managers))
            return false;
    }
    return true;
}

static void drop(address_list *managers, size_t first, address_t unwanted)
{
    size_t count = first;
    for (size_t i = first; i < managers->count; i++) {
        if (managers->items[i] != unwanted)
            managers->items[count++] = managers->items[i];
    }
    managers->count = count;
}

/* The Conditions of threading and of multiprocessing release their lock while they wait. */
static void drop_released(struct python *python, const struct frame *frame, size_t first,
                          address_list *managers)
{
    if (!peek_is_function(python, frame, "wait") ||
        !(peek_is_in_module(python, frame, "threading") ||
          peek_is_in_module(python, frame, "multiprocessing.synchronize")))
        return;
    address_t condition = peek_variable(python, frame, "self");
    address_t lock = peek_private(python, condition, "Condition", "lock");
    lock = lock ? lock : peek_attribute(python, condition, "_lock");
    drop(managers, first, lock);
    drop(managers, first, peek_attribute(python, lock, "_semlock"));
}

bool managers_find(struct python *python, const frame_list *frames, address_list *managers)
{
    size_t first = managers->count;
    for (size_t level = frames->count; level--;) {
        if (managers->count > first)
            drop_released(python, &frames->items[level], first, managers);
        if (!add_frame(python, &frames->items[level], 0, managers))
            return false;
    }
    return true;
}
