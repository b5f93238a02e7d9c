/* Checks that the sizes and offsets that a type declares are consistent. */
#include "heap/audit/checks.h"
#include "heap/declared_word.h"
#include "object/member.h"

struct type_check {
    struct verify_context *verify;
    struct python *python;
    const struct type *type;
    struct finding finding;
};

static const char *name_of(const struct type_check *check)
{
    return type_name(check->python, check->type);
}

/* Past tp_basicsize a variable-size object has its items, which members may name. */
static bool check_place(const struct type_check *check, const char *what, const char *name,
                        int64_t offset, uint32_t size, bool may_show_header)
{
    const struct type *type = check->type;
    int64_t header_size = check->python->layout->object.shape.size;
    if (offset < (may_show_header ? 0 : header_size))
        return verify_add_finding(check->verify, check->finding,
                                  "%s puts %s%s at offset %" PRId64
                                  ", over the object's header of %" PRId64 " bytes",
                                  name_of(check), what, name, offset, header_size);
    return (uint64_t)offset + size <= type->basicsize || (type->itemsize && *name) ||
           verify_add_finding(check->verify, check->finding,
                              "%s puts %s%s at offset %" PRId64
                              ", outside its tp_basicsize of %" PRIu64,
                              name_of(check), what, name, offset, type->basicsize);
}

/* A bad inherited offset is reported for the base. */
static bool check_dict_and_weaklist(const struct type_check *check)
{
    const struct type *type = check->type;
    const struct type *base = type->base;
    int64_t dict = type->dictoffset;
    int64_t weaklist = type->weaklistoffset;
    /* An offset from the end may lie in the padding after the items. */
    bool is_from_end = dict < 0;
    int64_t offset = is_from_end ? (int64_t)align_up(type->basicsize, WORD) + dict : dict;
    if (dict && !type->has_managed_dict && !(base && base->dictoffset == dict) &&
        !check_place(check, "its dict (tp_dictoffset)", "", offset, is_from_end ? 0 : WORD, false))
        return false;
    return !weaklist || type->has_managed_weaklist || (base && base->weaklistoffset == weaklist) ||
           check_place(check, "its weak references (tp_weaklistoffset)", "", weaklist, WORD, false);
}

/* Objects/typeobject.c: a spec passes three offsets as members, which are no attributes. */
static bool is_spec_offset(const struct member *member)
{
    return strcmp(member->name, "__dictoffset__") == 0 ||
           strcmp(member->name, "__weaklistoffset__") == 0 ||
           strcmp(member->name, "__vectorcalloffset__") == 0;
}

static bool check_members(const struct type_check *check)
{
    for (size_t i = 0; i < check->type->member_count; i++) {
        const struct member *member = &check->type->members[i];
        struct c_member field = member_as_c(&(struct member){.code = member->code});
        if (field.size && !is_spec_offset(member) &&
            !check_place(check, "its member ", member->name, (int64_t)member->offset, field.size,
                         member->read_only))
            return false;
    }
    return true;
}

static bool has_instances(const struct type_check *check)
{
    vector_for_each (tally, &check->verify->heap->census) {
        if (tally->class == check->type->address)
            return true;
    }
    return false;
}

/* Nothing is allocated with the size of an abstract base, or of a metatype of static types. */
static bool is_size_unused(const struct type_check *check)
{
    const struct layout *layout = check->python->layout;
    const struct type *type = check->type;
    if (type->flags & TYPE_FLAG_TYPE_SUBCLASS)
        return type->basicsize >= layout->type.shape.size;
    return declared_word(check->python, layout->type.shape, type->address, "tp_subclasses") &&
           !has_instances(check);
}

static bool check_size(const struct type_check *check)
{
    const struct type *type = check->type;
    const struct type *base = type->base;
    return !base || type->basicsize >= base->basicsize || is_size_unused(check) ||
           verify_add_finding(
               check->verify, check->finding,
               "%s has a tp_basicsize of %" PRIu64 ", less than the %" PRIu64 " of its base %s",
               name_of(check), type->basicsize, base->basicsize, type_name(check->python, base));
}

static bool check_metatype(const struct type_check *check)
{
    struct python *python = check->python;
    const struct type *metatype =
        type_at(python, view_get(check->type->view, python->layout->object.type));
    const struct type *base = metatype ? metatype->base : NULL;
    return !(check->type->flags & TYPE_FLAG_HEAP) || !base ||
           metatype->basicsize >= base->basicsize ||
           verify_add_finding(
               check->verify, check->finding,
               "%s is a heap type, but its metatype %s has a tp_basicsize of %" PRIu64
               ", less than the %" PRIu64 " that this takes",
               name_of(check), type_name(python, metatype), metatype->basicsize, base->basicsize);
}

/* Two of CPython's own classes lack tp_traverse in old releases, which no user can fix. */
static bool is_known_to_lack_traverse(const struct type *type)
{
    return strcmp(type->c_name, "decimal.SignalDictMixin") == 0 ||
           strcmp(type->c_name, "_testcapi.HeapGcCType") == 0;
}

static bool check_traverse(const struct type_check *check)
{
    const struct type *type = check->type;
    return !(type->flags & TYPE_FLAG_GC) || is_known_to_lack_traverse(type) ||
           view_get(type->view, check->python->layout->type_tables.traverse) ||
           verify_add_finding(check->verify, check->finding,
                              "%s has Py_TPFLAGS_HAVE_GC but no tp_traverse", name_of(check));
}

bool types_check(struct verify_context *verify, struct worker *worker, address_t address)
{
    struct python *python = worker->python;
    struct type_check check = {verify,
                               python,
                               type_at(python, address),
                               {.kind = FINDING_BAD_TYPE_LAYOUT, .address = address}};
    if (!check.type)
        return heap_recover_object(worker->heap);
    /* A type inherits nothing until it is ready. */
    if (!(check.type->flags & TYPE_FLAG_READY))
        return true;
    check.finding.is_doubt = pointer_set_has_range(&verify->thread_pointers.running, address,
                                                   python->layout->type.shape.size);
    return check_size(&check) && check_metatype(&check) && check_dict_and_weaklist(&check) &&
           check_members(&check) && check_traverse(&check);
}
