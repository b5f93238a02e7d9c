#include "runtime/waits/managers.h"

#include "object/class.h"
#include "object/frames/frame_facts.h"
#include "object/frames/generator.h"
#include "object/string.h"
#include "runtime/waits/releases.h"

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

/* Returns the code of the manager's own release(), if its __exit__ does nothing but call that. */
static address_t releasing_code(struct python *python, struct manager manager)
{
    struct name_run names = peek_used_names(python, manager.exit_code);
    struct object object;
    struct special release;
    bool delegates = names.count == 1 &&
                     peek_is_text(python, peek_word(python, names.items), "release") &&
                     object_open(python, manager.object, &object) &&
                     class_find_special(python, object, "release", &release) &&
                     release.method.type && release.method.type->kind_id == KIND_FUNCTION;
    return delegates ? peek_field(python, release.method.address, python->layout->function.code)
                     : manager.exit_code;
}

/* Returns `self.name`, if leaving the manager does nothing but call its release() or __exit__().
 * Code that does more may release it only if it got it. */
static address_t wrapped_lock(struct python *python, struct manager manager)
{
    SCOPED_TEXT(attribute);
    struct name_run names = peek_used_names(python, releasing_code(python, manager));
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

static bool add_stacked(struct python *python, address_t stack, unsigned nesting,
                        address_list *managers)
{
    CLEANUP(vector_free) address_list exits = {0};
    peek_stacked_exits(python, stack, MAX_STACKED_EXITS, &exits);
    vector_for_each (exit, &exits) {
        if (!add_manager(python, manager_of(python, *exit, 0), nesting, managers))
            return false;
    }
    return true;
}

static bool add_generator(struct python *python, address_t address, unsigned nesting,
                          address_list *managers)
{
    struct generator generator;
    return nesting > MAX_NESTED_MANAGERS || !generator_open(python, address, &generator) ||
           generator.state != GENERATOR_SUSPENDED ||
           add_frame(python, &generator.frame, nesting, managers);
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
    return is_exactly(python, inner, KIND_GENERATOR)
               ? add_generator(python, inner, nesting + 1, managers)
               : add_stacked(python, manager.object, nesting + 1, managers);
}

/*
 * The blocks of a generator that a `for` iterates over are the frame's too. Where the frame does
 * not record its depth, a generator just above the protected values is alive too: a call in
 * progress would have put its function there.
 */
static bool add_values(struct python *python, const struct frame *frame, unsigned nesting,
                       address_list *managers)
{
    struct code code;
    if (frame->is_leaving || !code_open(python, frame->code, &code) ||
        frame->variable_count != code.variable_count)
        return true;
    uint64_t size = code.slot_count - code.variable_count;
    uint64_t depth = protected_depth(python, frame);
    for (uint64_t i = 0; depth <= size && i < size; i++) {
        address_t value = stack_value(python, frame, i);
        bool is_iterated = is_exactly(python, value, KIND_GENERATOR);
        if (i >= depth && (frame->stack_count ? i >= frame->stack_count : !is_iterated))
            break;
        if (i >= depth && !is_iterated)
            continue;
        address_t next = i + 1 < depth ? stack_value(python, frame, i + 1) : 0;
        if (!(is_iterated
                  ? add_generator(python, value, nesting + 1, managers)
                  : add_manager(python, manager_of(python, value, next), nesting, managers)))
            return false;
    }
    return true;
}

/* The Conditions of threading and of multiprocessing release their lock while they wait. */
static bool is_condition_wait(struct python *python, const struct frame *frame)
{
    return peek_is_function(python, frame, "wait") &&
           (peek_is_in_module(python, frame, "threading") ||
            peek_is_in_module(python, frame, "multiprocessing.synchronize"));
}

static bool add_frame(struct python *python, const struct frame *frame, unsigned nesting,
                      address_list *managers)
{
    if (managers->count && is_condition_wait(python, frame))
        releases_drop_lock(python, peek_variable(python, frame, "self"), managers);
    if (!add_values(python, frame, nesting, managers))
        return false;
    releases_drop_stepped_out(python, frame, managers);
    return true;
}

bool managers_find(struct python *python, const frame_list *frames, address_list *managers)
{
    managers->count = 0;
    for (size_t level = frames->count; level--;) {
        if (!add_frame(python, &frames->items[level], 0, managers))
            return false;
    }
    return true;
}

bool managers_include(const address_list *managers, address_t wanted)
{
    vector_for_each (manager, managers) {
        if (*manager == wanted)
            return true;
    }
    return false;
}
