/* What a type says of its instances must hold together. */
#include "heap/audit/checks.h"
#include "heap/audit/declared.h"
#include "object/member.h"

struct review {
    struct verify_context *verify;
    struct python *python;
    const struct type *type;
    struct finding finding;
};

static const char *name_of(const struct review *review)
{
    return type_name(review->python, review->type);
}

/* Past tp_basicsize a variable-size object has its items, which members may name. */
static bool check_place(const struct review *review, const char *what, const char *name,
                        int64_t offset, uint32_t size, bool may_show_header)
{
    const struct type *type = review->type;
    int64_t header_size = review->python->layout->object.shape.size;
    if (offset < (may_show_header ? 0 : header_size))
        return verify_add_finding(review->verify, review->finding,
                                  "%s puts %s%s at offset %" PRId64
                                  ", over the object's header of %" PRId64 " bytes",
                                  name_of(review), what, name, offset, header_size);
    return (uint64_t)offset + size <= type->basicsize || (type->itemsize && *name) ||
           verify_add_finding(review->verify, review->finding,
                              "%s puts %s%s at offset %" PRId64
                              ", outside its tp_basicsize of %" PRIu64,
                              name_of(review), what, name, offset, type->basicsize);
}

/* An offset that it inherits is its base's fault. */
static bool check_dict_and_weaklist(const struct review *review)
{
    const struct type *type = review->type;
    const struct type *base = type->base;
    int64_t dict = type->dictoffset;
    int64_t weaklist = type->weaklistoffset;
    /* One that counts from the end may lie in the padding after the items. */
    bool is_from_end = dict < 0;
    int64_t offset = is_from_end ? (int64_t)align_up(type->basicsize, WORD) + dict : dict;
    if (dict && !type->has_managed_dict && !(base && base->dictoffset == dict) &&
        !check_place(review, "its dict (tp_dictoffset)", "", offset, is_from_end ? 0 : WORD, false))
        return false;
    return !weaklist || type->has_managed_weaklist || (base && base->weaklistoffset == weaklist) ||
           check_place(review, "its weak references (tp_weaklistoffset)", "", weaklist, WORD,
                       false);
}

/* Objects/typeobject.c: a spec passes three offsets as members, which are no attributes. */
static bool is_offset_in_disguise(const struct member *member)
{
    return strcmp(member->name, "__dictoffset__") == 0 ||
           strcmp(member->name, "__weaklistoffset__") == 0 ||
           strcmp(member->name, "__vectorcalloffset__") == 0;
}

static bool check_members(const struct review *review)
{
    for (size_t i = 0; i < review->type->member_count; i++) {
        const struct member *member = &review->type->members[i];
        struct c_member field = member_as_c(&(struct member){.code = member->code});
        if (field.size && !is_offset_in_disguise(member) &&
            !check_place(review, "its member ", member->name, (int64_t)member->offset, field.size,
                         member->read_only))
            return false;
    }
    return true;
}

static bool has_instances(const struct review *review)
{
    vector_for_each (tally, &review->verify->heap->census) {
        if (tally->class == review->type->address)
            return true;
    }
    return false;
}

/* Nothing is allocated with the size of an abstract base, or of a metatype of static types. */
static bool is_size_unused(const struct review *review)
{
    const struct layout *layout = review->python->layout;
    const struct type *type = review->type;
    if (type->flags & TYPE_FLAG_TYPE_SUBCLASS)
        return type->basicsize >= layout->type.shape.size;
    return declared_word(review->python, layout->type.shape, type->address, "tp_subclasses") &&
           !has_instances(review);
}

static bool check_size(const struct review *review)
{
    const struct type *type = review->type;
    const struct type *base = type->base;
    return !base || type->basicsize >= base->basicsize || is_size_unused(review) ||
           verify_add_finding(
               review->verify, review->finding,
               "%s has a tp_basicsize of %" PRIu64 ", less than the %" PRIu64 " of its base %s",
               name_of(review), type->basicsize, base->basicsize, type_name(review->python, base));
}

static bool check_metatype(const struct review *review)
{
    struct python *python = review->python;
    const struct type *metatype =
        type_at(python, view_get(review->type->view, python->layout->object.type));
    const struct type *base = metatype ? metatype->base : NULL;
    return !(review->type->flags & TYPE_FLAG_HEAP) || !base ||
           metatype->basicsize >= base->basicsize ||
           verify_add_finding(
               review->verify, review->finding,
               "%s is a heap type, but its metatype %s has a tp_basicsize of %" PRIu64
               ", less than the %" PRIu64 " that this takes",
               name_of(review), type_name(python, metatype), metatype->basicsize, base->basicsize);
}

/* Two of CPython's own classes lack it in old releases, which no user can mend. */
static bool is_known_to_lack_traverse(const struct type *type)
{
    return strcmp(type->c_name, "decimal.SignalDictMixin") == 0 ||
           strcmp(type->c_name, "_testcapi.HeapGcCType") == 0;
}

static bool check_traverse(const struct review *review)
{
    const struct type *type = review->type;
    return !(type->flags & TYPE_FLAG_GC) || is_known_to_lack_traverse(type) ||
           view_get(type->view, review->python->layout->type_tables.traverse) ||
           verify_add_finding(review->verify, review->finding,
                              "%s has Py_TPFLAGS_HAVE_GC but no tp_traverse", name_of(review));
}

bool types_check(struct verify_context *verify, struct worker *worker, address_t address)
{
    struct python *python = worker->python;
    struct review review = {verify,
                            python,
                            type_at(python, address),
                            {.kind = FINDING_BAD_TYPE_LAYOUT, .address = address}};
    if (!review.type)
        return heap_survive_object(worker->heap);
    /* Until it is ready it has not inherited anything. */
    if (!(review.type->flags & TYPE_FLAG_READY))
        return true;
    review.finding.is_doubt = pointer_set_has_range(&verify->thread_pointers.running, address,
                                                    python->layout->type.shape.size);
    return check_size(&review) && check_metatype(&review) && check_dict_and_weaklist(&review) &&
           check_members(&review) && check_traverse(&review);
}
