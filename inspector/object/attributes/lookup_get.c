/* Traces a get, as Objects/object.c, typeobject.c, moduleobject.c and classobject.c do it. */
#include "object/attributes/descriptor.h"
#include "object/attributes/lookup_trace.h"
#include "object/instance.h"

static bool end_with_value(struct trace *trace, const struct attribute *attribute,
                           const char *where)
{
    trace->lookup->value = attribute->value;
    trace->lookup->location = attribute->location;
    if (!attribute->owner.address)
        return trace_end(trace, OUTCOME_VALUE, "the value is in %s", where);
    return trace_end(trace, OUTCOME_VALUE, "the value is in %s of %s", where,
                     class_name(trace->python, &attribute->owner));
}

static bool get_method(struct trace *trace, const struct attribute *attribute)
{
    struct python *python = trace->python;
    const struct layout *layout = python->layout;
    struct lookup *lookup = trace->lookup;
    struct object entry = attribute->entry;
    enum kind_id kind = entry.type->kind_id;
    if (!end_with_value(trace, attribute, "the dict"))
        return false;
    lookup->is_bound = kind == KIND_CLASS_METHOD ||
                       strcmp(entry.type->c_name, "classmethod_descriptor") == 0 ||
                       (kind != KIND_STATIC_METHOD && kind != KIND_METHOD && attribute->from_type);
    if (kind != KIND_CLASS_METHOD && kind != KIND_STATIC_METHOD)
        return true;
    lookup->location = entry.address + (kind == KIND_CLASS_METHOD ? layout->class_method.callable
                                                                  : layout->static_method.callable)
                                           .offset;
    struct object wrapped;
    if (!read_word(python, lookup->location, &lookup->value.object) ||
        !object_open(python, lookup->value.object, &wrapped))
        return false;

    bool chains = kind == KIND_CLASS_METHOD && python->version >= CLASS_METHOD_CHAINS_SINCE &&
                  python->version < CLASS_METHOD_CHAINS_BEFORE &&
                  view_get(wrapped.type->view, layout->type.descr_get) &&
                  !descriptor_is_method(python, wrapped);
    if (!chains)
        return true;
    lookup->callable = wrapped.address;
    lookup->value.object = lookup->location = 0;
    lookup->is_bound = false;
    return trace_end(trace, OUTCOME_RUNS_CODE, "the descriptor in the classmethod would run");
}

static bool get_from_descriptor(struct trace *trace, const struct attribute *attribute)
{
    const char *owner = class_name(trace->python, &attribute->owner);
    const char *type = type_name(trace->python, attribute->entry.type);
    bool has_code = false;
    if (!trace_descriptor_code(trace, attribute, false, &has_code))
        return false;
    if (!has_code)
        return trace_end(trace, OUTCOME_MISSING, "the %s in %s has no getter", type, owner);
    trace->lookup->value = attribute->backing_value;
    trace->lookup->location = attribute->backing_location;
    return trace_end(trace, OUTCOME_RUNS_CODE, "the getter of the %s in %s would run", type, owner);
}

static bool get_attribute(struct trace *trace, const struct attribute *attribute)
{
    struct python *python = trace->python;
    switch (attribute->storage) {
    case OBHEAD_STORAGE_INLINE:
        return end_with_value(trace, attribute, "its inline values");
    case OBHEAD_STORAGE_DICT:
        return end_with_value(trace, attribute, "its __dict__");
    case OBHEAD_STORAGE_SLOT:
    case OBHEAD_STORAGE_MEMBER: {
        const char *what = attribute->storage == OBHEAD_STORAGE_SLOT ? "a slot" : "a C member";
        if (attribute->value.object || attribute->value.repr)
            return end_with_value(trace, attribute, what);
        trace->lookup->location = attribute->location;
        return trace_end(trace, OUTCOME_MISSING, "the attribute is %s that is not set", what);
    }
    case OBHEAD_STORAGE_CLASS:
        return attribute->entry.type && descriptor_is_method(python, attribute->entry)
                   ? get_method(trace, attribute)
                   : end_with_value(trace, attribute, "the dict");
    case OBHEAD_STORAGE_DESCRIPTOR:
        return get_from_descriptor(trace, attribute);
    }
    return true;
}

static bool trace_own_search(struct trace *trace)
{
    const struct attribute *found = trace->in_object;
    struct dict_place place;
    if (is_class(trace->object))
        return found ? trace_step(trace, "own MRO", "%s has it",
                                  class_name(trace->python, &found->owner))
                     : trace_step(trace, "own MRO", "neither the class nor a base has it");
    if (found)
        return trace_step(trace, "instance", "its %s it",
                          found->storage == OBHEAD_STORAGE_INLINE ? "inline values have"
                                                                  : "__dict__ has");
    return instance_dict_place(trace->python, trace->object, &place) &&
           trace_step(trace, "instance", "%s",
                      place.kind == OBHEAD_DICT_NONE ? "the object has no __dict__"
                                                     : "its __dict__ lacks it");
}

static bool get_stored(struct trace *trace)
{
    const struct attribute *in_class = trace->in_class;
    if (trace->object.type->kind_id != KIND_CLASSIC_CLASS && !trace_class_search(trace))
        return false;
    if (in_class && in_class->intercepts)
        return get_attribute(trace, in_class);
    if (!trace_own_search(trace))
        return false;
    if (trace->in_object || in_class)
        return get_attribute(trace, trace->in_object ? trace->in_object : in_class);
    return trace_end(trace, OUTCOME_MISSING, "neither the object nor its class has it");
}

static bool try_module_hook(struct trace *trace)
{
    address_t *hook = &trace->lookup->callable;
    return instance_find(trace->python, trace->object, "__getattr__", hook) &&
           trace_step(trace, "__getattr__", "the module %s one", *hook ? "defines" : "lacks") &&
           (!*hook || trace_end(trace, OUTCOME_RUNS_CODE, "the module's __getattr__ would run"));
}

static bool holds_lazy_import(const struct trace *trace)
{
    const struct attribute *own = trace->in_object;
    struct object value;
    return own && own->value.object && trace->lookup->location == own->location &&
           object_open(trace->python, own->value.object, &value) &&
           !(value.type->flags & TYPE_FLAG_HEAP) &&
           strcmp(value.type->c_name, LAZY_IMPORT_TYPE) == 0;
}

static bool try_class_hook(struct trace *trace)
{
    struct special hook = {0};
    if (trace->dispatches &&
        !class_find_special(trace->python, trace->object, "__getattr__", &hook))
        return false;
    if (!hook.owner)
        return trace_step(trace, "__getattr__", "its class has none");
    trace->lookup->location = 0;
    return trace_step(trace, "__getattr__", "%s defines one", hook.owner) &&
           trace_end_in_special(trace, &hook, "__getattr__");
}

bool lookup_get(struct python *python, struct object object, const char *name,
                struct lookup *lookup)
{
    CLEANUP(trace_free)
    struct trace trace = {.python = python, .object = object, .name = name, .lookup = lookup};
    if (!trace_start(&trace, false))
        return false;
    if (trace.rules == RULES_OWN) {
        /* A method forwards other names to its function, but returns its own members. */
        if (lookup->c_function && trace.in_class &&
            trace.in_class->storage == OBHEAD_STORAGE_MEMBER &&
            object.type->kind_id == KIND_METHOD) {
            lookup->c_function = 0;
            return trace_class_search(&trace) && get_attribute(&trace, trace.in_class);
        }
        return true;
    }
    if (!get_stored(&trace))
        return false;
    if (trace.rules == RULES_MODULE && holds_lazy_import(&trace)) {
        lookup->value.object = lookup->location = 0;
        return trace_end(&trace, OUTCOME_RUNS_CODE, "the lazy import in its __dict__ would run");
    }
    if (lookup->outcome == OUTCOME_MISSING && trace.rules == RULES_MODULE &&
        python->version >= MODULE_GETATTR_SINCE && !try_module_hook(&trace))
        return false;
    return lookup->outcome != OUTCOME_MISSING || try_class_hook(&trace);
}
