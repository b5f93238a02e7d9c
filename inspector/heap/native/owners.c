/*
 * A breadth-first search for each kind of reach in turn. A pointer is an edge only if it gives its
 * target the reach that the target has. So a library's registry takes nothing from an instance,
 * while two instances that lead to one block share it.
 */
#include "heap/native/owners.h"

#include "heap/native/trust.h"
#include "target/modules/module.h"

struct search {
    struct native *native;
    id_list pending;
    struct address_map origins; /* indices of names, by a type's or a module's address */
};

static void search_free(struct search *search)
{
    vector_free(&search->pending);
    address_map_free(&search->origins);
}

static enum reach reach_through(const struct native *native, const struct native_pointer *pointer)
{
    enum reach reach = native_is_block(native, pointer->holder)
                           ? native_block(native, pointer->holder)->reach
                           : pointer->reach;
    if (pointer->trust == TRUST_FULL)
        return reach;
    if (pointer->trust == TRUST_NONE || reach >= REACH_NOTHING)
        return REACH_UNDECIDED;
    if (reach == REACH_LIBRARY || reach == REACH_LIBRARY_IN_DOUBT)
        return REACH_LIBRARY_IN_DOUBT;
    return pointer->trust == TRUST_OUTSCORED && reach != REACH_OBJECT_IN_DOUBT
               ? REACH_OBJECT_OUTSCORED
               : REACH_OBJECT_IN_DOUBT;
}

/* Names memory after the type of the object, or the library, that holds the pointer. */
static bool name_origin(struct search *search, const struct native_pointer *pointer,
                        uint32_t *origin)
{
    struct native *native = search->native;
    struct python *python = native->heap->python;
    struct heap_object owner;
    struct module *module =
        pointer->holder ? NULL : target_module_at(python->target, pointer->location);
    if (!pointer->holder && !module)
        return true;
    if (!module && !heap_object_by_id(native->heap, pointer->holder, &owner))
        return false;
    address_t key = module ? module_start(module) : owner.object.type->address;
    uint32_t *known = address_map_get(&search->origins, key);
    if (!known) {
        SCOPED_TEXT(text);
        text_printf(&text, "memory of %s",
                    module ? basename(module_path(module)) : type_name(python, owner.object.type));
        if (!(known = arena_alloc(&native->arena, 1, sizeof *known)) ||
            !native_intern_name(native, module ? NAME_LIBRARY : NAME_OWNER, &text, known) ||
            !address_map_put(&search->origins, key, known))
            return false;
        native->names.items[*known].package =
            module ? 0 : native_package_of_type(python, owner.object.type);
    }
    *origin = *known;
    return true;
}

static bool follow(struct search *search, const struct native_pointer *pointer, enum reach reach)
{
    struct native *native = search->native;
    if (!native_is_block(native, pointer->target) || reach_through(native, pointer) != reach)
        return true;
    struct native_block *block = native_block(native, pointer->target);
    if (block->reach != REACH_UNDECIDED)
        return true;
    block->reach = (uint8_t)reach;
    block->parent_field = pointer->field;
    block->parent_regularity = pointer->regularity;
    block->parent = block->owner = pointer->holder;
    if (native_is_block(native, pointer->holder)) {
        block->owner = native_block(native, pointer->holder)->owner;
        block->origin = native_block(native, pointer->holder)->origin;
    } else if (!name_origin(search, pointer, &block->origin)) {
        return false;
    }
    return vector_push(&search->pending, pointer->target);
}

static bool spread(struct search *search, enum reach reach)
{
    for (size_t i = 0; i < search->pending.count; i++) {
        object_id holder = search->pending.items[i];
        native_for_each_pointer(pointer, search->native, holder)
        {
            if (!follow(search, pointer, reach))
                return false;
        }
    }
    search->pending.count = 0;
    return true;
}

/* A pointer with full trust keeps the reach, so it need be followed from a block once. */
static bool search_from_pointers(struct search *search, enum reach reach)
{
    const struct native *native = search->native;
    vector_for_each (pointer, &native->pointers) {
        if ((!native_is_block(native, pointer->holder) || pointer->trust != TRUST_FULL) &&
            !follow(search, pointer, reach))
            return false;
    }
    return spread(search, reach);
}

/* The heads of unowned structures go first. What is left after them lies on or behind a cycle. */
static bool search_unowned(struct search *search)
{
    struct native *native = search->native;
    CLEANUP(free_pointer) bool *is_inner = sparse_array(native->blocks.count, sizeof *is_inner);
    if (!is_inner)
        return false;
    vector_for_each (pointer, &native->pointers) {
        if (native_is_block(native, pointer->target) && pointer->trust == TRUST_FULL)
            is_inner[pointer->target - native->first_id] = true;
    }
    for (int takes_inner = 0; takes_inner <= 1; takes_inner++) {
        vector_for_each (block, &native->blocks) {
            if (block->reach != REACH_UNDECIDED ||
                is_inner[block - native->blocks.items] > takes_inner)
                continue;
            block->reach = REACH_NOTHING;
            block->is_root = true;
            if (!vector_push(&search->pending, native_id(native, block)) ||
                !spread(search, REACH_NOTHING))
                return false;
        }
    }
    return true;
}

static void mark_path_to_object(const struct native *native, object_id id)
{
    for (; native_is_block(native, id) && !native_block(native, id)->leads_to_object;
         id = native_block(native, id)->parent)
        native_block(native, id)->leads_to_object = true;
}

static bool has_pointers(const struct native *native, object_id id)
{
    size_t first = native_first_pointer(native, id);
    return first < native->pointers.count && native->pointers.items[first].holder == id;
}

/* Packages share little but buffers of data, and one stale word between them could make a whole
 * structure shared. So such a pointer must be more regular than the block's own parent's. */
static bool is_coincidence(const struct native *native, const struct native_pointer *pointer)
{
    const struct native_block *block = native_block(native, pointer->target);
    if (!native_is_block(native, pointer->holder) ||
        native_package(native, native_block(native, pointer->holder)) ==
            native_package(native, block))
        return false;
    return !pointer->regularity || pointer->regularity < block->parent_regularity ||
           (pointer->regularity == block->parent_regularity &&
            has_pointers(native, pointer->target));
}

/* An object that only a library's memory points to keeps its surplus, and so is held from C. */
static void choose_edges(struct native *native)
{
    vector_for_each (pointer, &native->pointers) {
        if (native_is_block(native, pointer->target)) {
            struct native_block *block = native_block(native, pointer->target);
            pointer->is_edge = reach_through(native, pointer) == block->reach &&
                               pointer->target != pointer->holder &&
                               !is_coincidence(native, pointer);
            block->is_root |= pointer->is_edge && !pointer->holder;
        } else if (pointer->target && native_block(native, pointer->holder)->owner) {
            pointer->is_edge = true;
            mark_path_to_object(native, pointer->holder);
        }
    }
}

static bool search_all(struct search *search)
{
    vector_for_each (block, &search->native->blocks) {
        block->reach = REACH_UNDECIDED;
        block->owner = block->parent = block->parent_field = block->origin = 0;
        block->is_root = false;
    }
    for (enum reach reach = REACH_INSTANCE; reach < REACH_NOTHING; reach++) {
        if (!search_from_pointers(search, reach))
            return false;
    }
    return search_unowned(search);
}

bool native_find_owners(struct native *native, const int32_t *unexplained)
{
    CLEANUP(search_free) struct search search = {.native = native};
    if (!trust_assign(native, unexplained, false) || !search_all(&search) ||
        !trust_assign(native, unexplained, true) || !search_all(&search))
        return false;
    choose_edges(native);
    vector_for_each (block, &native->blocks) {
        native->bytes += block->bytes;
        native->held_bytes += block->owner ? block->bytes : 0;
    }
    return true;
}
