/* Traces a set, as Objects/object.c, typeobject.c and classobject.c do it. */
#include "object/attributes/lookup_trace.h"
#include "object/instance.h"

static bool set_member(struct trace *trace, const struct attribute *attribute)
{
    const struct member *member = &attribute->member;
    const char *owner = class_name(trace->python, &attribute->owner);
    if (member->read_only || member->code == MEMBER_STRING ||
        member->code == MEMBER_STRING_IN_PLACE || member->code == MEMBER_NONE)
        return trace_end(trace, OUTCOME_REFUSED, "the member of %s is read-only", owner);
    trace->lookup->location = attribute->location;
    if (member_as_c(member).holds != C_OBJECT)
        return trace_end(trace, OUTCOME_STORED, "a value that fits a C %s goes into a member of %s",
                         member_as_c(member).type, owner);
    return trace_end(trace, OUTCOME_STORED, "the value goes into %s of %s",
                     attribute->storage == OBHEAD_STORAGE_SLOT ? "a slot" : "a C member", owner);
}

static bool set_by_descriptor(struct trace *trace, const struct attribute *attribute)
{
    const char *owner = class_name(trace->python, &attribute->owner);
    const char *type = type_name(trace->python, attribute->entry.type);
    bool has_code = false;
    if (!trace_descriptor_code(trace, attribute, true, &has_code))
        return false;
    return has_code ? trace_end(trace, OUTCOME_RUNS_CODE, "the setter of the %s in %s would run",
                                type, owner)
                    : trace_end(trace, OUTCOME_REFUSED, "the %s in %s has no setter", type, owner);
}

static bool set_in_object(struct trace *trace)
{
    const struct attribute *old = trace->in_object;
    struct dict_place place = {.kind = OBHEAD_DICT_OFFSET};
    if (!is_class(trace->object) && !instance_dict_place(trace->python, trace->object, &place))
        return false;
    if (place.kind == OBHEAD_DICT_NONE)
        return trace_step(trace, "instance", "the object has no __dict__") &&
               trace_end(trace, OUTCOME_REFUSED, "a %s has no __dict__ to put it in",
                         trace->class_name);

    const char *stage = is_class(trace->object) ? "own dict" : "instance";
    const char *where = place.values ? "its inline values" : "its __dict__";
    if (!old || (old->owner.address && old->owner.address != trace->object.address))
        return trace_step(trace, stage, "no entry yet") &&
               trace_end(trace, OUTCOME_STORED, "a new entry is made in %s", where);
    trace->lookup->location = old->location;
    return trace_step(trace, stage, "an entry exists") &&
           trace_end(trace, OUTCOME_STORED, "the value replaces the one in %s", where);
}

static bool set_by_usual_rules(struct trace *trace)
{
    const struct attribute *found = trace->in_class;
    if (!trace_class_search(trace))
        return false;
    if (found && (found->storage == OBHEAD_STORAGE_SLOT || found->storage == OBHEAD_STORAGE_MEMBER))
        return set_member(trace, found);
    if (found && view_get(found->entry.type->view, trace->python->layout->type.descr_set))
        return set_by_descriptor(trace, found);
    return set_in_object(trace);
}

static bool set_on_type(struct trace *trace)
{
    const struct type *type = type_at(trace->python, trace->object.address);
    if (!type)
        return false;
    bool is_immutable = trace->python->version >= IMMUTABLE_FLAG_SINCE
                            ? type->flags & TYPE_FLAG_IMMUTABLE
                            : !(type->flags & TYPE_FLAG_HEAP);
    if (!trace_step(trace, "type", "the type is %s", is_immutable ? "immutable" : "mutable"))
        return false;
    return is_immutable ? trace_end(trace, OUTCOME_REFUSED, "%s is an immutable type",
                                    type_name(trace->python, type))
                        : set_by_usual_rules(trace);
}

/* A set on a classic class or instance ignores descriptors. */
static bool set_by_classic_rules(struct trace *trace)
{
    struct special hook = {0};
    if (trace->in_class && trace->in_class->intercepts)
        return trace_class_search(trace) && set_member(trace, trace->in_class);
    if (trace->dispatches &&
        !class_find_special(trace->python, trace->object, "__setattr__", &hook))
        return false;
    if (!hook.owner)
        return set_in_object(trace);
    return trace_step(trace, "__setattr__", "%s defines one", hook.owner) &&
           trace_end_in_special(trace, &hook, "__setattr__");
}

bool lookup_set(struct python *python, struct object object, const char *name,
                struct lookup *lookup)
{
    CLEANUP(trace_free)
    struct trace trace = {.python = python, .object = object, .name = name, .lookup = lookup};
    if (!trace_start(&trace, true))
        return false;
    if (trace.rules == RULES_CLASSIC)
        return set_by_classic_rules(&trace);
    return trace.rules == RULES_OWN ||
           (trace.rules == RULES_TYPE ? set_on_type(&trace) : set_by_usual_rules(&trace));
}
