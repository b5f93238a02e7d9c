#include "object/attributes/lookup_trace.h"

static bool list_is_whole(const struct attribute_list *list, struct object object)
{
    const char *damage = list->damage;
    vector_for_each (attribute, &list->attributes) {
        if (!damage && attribute->from_type)
            damage = attribute->damage;
    }
    return !damage || fail_at(ERROR_CORRUPT, object.address, "%s", damage);
}

static const struct attribute *first_attribute(const struct attribute_list *list, bool from_type)
{
    vector_for_each (attribute, &list->attributes) {
        bool has_no_descriptor = attribute->storage == OBHEAD_STORAGE_SLOT && !attribute->key;
        if (attribute->from_type == from_type && !has_no_descriptor)
            return attribute;
    }
    return NULL;
}

void trace_free(struct trace *trace)
{
    attribute_list_free(&trace->candidates);
}

void lookup_free(struct lookup *lookup)
{
    vector_free(&lookup->steps);
    arena_free(&lookup->arena);
}

PRINTF_LIKE(2, 0)
static const char *keep(struct trace *trace, const char *format, va_list arguments)
{
    SCOPED_TEXT(text);
    text_vprintf(&text, format, arguments);
    return text_keep(&text, &trace->lookup->arena);
}

bool trace_step(struct trace *trace, const char *stage, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct lookup_step step = {stage, keep(trace, format, arguments)};
    va_end(arguments);
    return step.finding && vector_push(&trace->lookup->steps, step);
}

bool trace_end(struct trace *trace, enum outcome outcome, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    trace->lookup->outcome = outcome;
    trace->lookup->reason = keep(trace, format, arguments);
    va_end(arguments);
    return trace->lookup->reason != NULL;
}

bool trace_end_in_special(struct trace *trace, const struct special *special, const char *name)
{
    trace->lookup->callable = special->method.address;
    return trace_end(trace, OUTCOME_RUNS_CODE, "%s.%s would run", special->owner, name);
}

/* Returns the rules of the built-in base whose own slot holds this function. */
static enum rules rules_of(const struct type *type, struct field slot, address_t function)
{
    enum rules rules = RULES_OWN;
    for (; type && function; type = type->base) {
        if (view_get(type->view, slot) != function)
            continue;
        if (!type->base && !type->base_is_damaged)
            rules = RULES_OBJECT;
        else if (type == type->kind_type && type->kind_id == KIND_TYPE)
            rules = RULES_TYPE;
        else if (type == type->kind_type && type->kind_id == KIND_MODULE)
            rules = RULES_MODULE;
    }
    return rules;
}

static bool trace_c_slot(struct trace *trace, const char *stage, address_t function)
{
    trace->lookup->c_function = function;
    return trace_step(trace, stage, "a C function with rules of its own") &&
           trace_end(trace, OUTCOME_RUNS_CODE, "the C code in %s's %s would run", trace->class_name,
                     stage);
}

static bool trace_slot(struct trace *trace, bool is_set)
{
    static const char *const rule_names[] = {
        [RULES_OBJECT] = "the usual rules",
        [RULES_TYPE] = "the rules for classes",
        [RULES_MODULE] = "the rules for modules",
    };
    struct python *python = trace->python;
    const struct layout *layout = python->layout;
    const struct type *type = trace->object.type;
    const char *stage = is_set ? "tp_setattro" : "tp_getattro";
    const char *dunder = is_set ? "__setattr__" : "__getattribute__";
    struct field slot = is_set ? layout->type.setattro : layout->type.getattro;
    address_t function = view_get(type->view, slot);

    trace->dispatches = type->kind_id == KIND_CLASSIC_INSTANCE;
    trace->rules = trace->dispatches || type->kind_id == KIND_CLASSIC_CLASS
                       ? RULES_CLASSIC
                       : rules_of(type, slot, function);
    if (trace->rules == RULES_CLASSIC)
        return trace_step(trace, stage, "the rules of classic classes");
    if (trace->rules != RULES_OWN)
        return trace_step(trace, stage, "%s", rule_names[trace->rules]);
    if (!function)
        return trace_c_slot(
            trace, is_set ? "tp_setattr" : "tp_getattr",
            view_get(type->view, is_set ? layout->type.setattr : layout->type.getattr));

    struct special special;
    address_t wrapped = function;
    if (!class_find_special(python, trace->object, dunder, &special))
        return false;
    if (special.owner && special.method.type->kind_id != KIND_SLOT_WRAPPER)
        return trace_step(trace, stage, "calls %s, which %s overrides", dunder, special.owner) &&
               trace_end_in_special(trace, &special, dunder);
    if (special.owner &&
        !read_field(python, special.method.address, layout->slot_wrapper.wrapped, &wrapped))
        return false;
    trace->dispatches = wrapped != function;
    trace->rules = rules_of(type, slot, wrapped);
    if (trace->rules == RULES_OWN)
        return trace_c_slot(trace, stage, wrapped);
    return trace_step(trace, stage, "calls %s.%s: %s", special.owner, dunder,
                      rule_names[trace->rules]);
}

bool trace_start(struct trace *trace, bool is_set)
{
    struct class class;
    if (!class_of(trace->python, trace->object, &class) ||
        !attribute_list_make(trace->python, trace->object, trace->name, &trace->candidates))
        return false;
    trace->class_name = class_name(trace->python, &class);
    trace->in_class = first_attribute(&trace->candidates, true);
    trace->in_object = first_attribute(&trace->candidates, false);
    return list_is_whole(&trace->candidates, trace->object) && trace_slot(trace, is_set);
}

static const char *describe(const struct python *python, const struct attribute *attribute)
{
    if (attribute->storage == OBHEAD_STORAGE_SLOT)
        return "a slot, which is a data descriptor";
    if (attribute->storage == OBHEAD_STORAGE_MEMBER)
        return "a C member, which is a data descriptor";
    bool gets = view_get(attribute->entry.type->view, python->layout->type.descr_get);
    bool sets = view_get(attribute->entry.type->view, python->layout->type.descr_set);
    if (gets)
        return sets ? "a data descriptor" : "a non-data descriptor";
    return sets ? "a descriptor without __get__" : "a plain value";
}

bool trace_class_search(struct trace *trace)
{
    const struct attribute *found = trace->in_class;
    const char *stage = is_class(trace->object) ? "metaclass MRO" : "MRO";
    if (!found)
        return trace_step(trace, stage, "no class in the MRO of %s has it", trace->class_name);
    const char *owner = class_name(trace->python, &found->owner);
    if (!found->entry.type)
        return trace_step(trace, stage, "%s reads it from a field", owner);
    return trace_step(trace, stage, "%s has it, of type %s: %s", owner,
                      type_name(trace->python, found->entry.type), describe(trace->python, found));
}

bool trace_descriptor_code(struct trace *trace, const struct attribute *attribute, bool is_set,
                           bool *has_code)
{
    struct python *python = trace->python;
    const struct layout *layout = python->layout;
    struct lookup *lookup = trace->lookup;
    struct object entry = attribute->entry;
    struct field slot = is_set ? layout->type.descr_set : layout->type.descr_get;
    struct special special;
    address_t definition = 0;
    if (!class_find_special(python, entry, is_set ? "__set__" : "__get__", &special))
        return false;

    bool read = true;
    if (special.owner && special.method.type->kind_id != KIND_SLOT_WRAPPER)
        lookup->callable = special.method.address;
    else if (entry.type->kind_id == KIND_PROPERTY)
        read = read_field(python, entry.address,
                          is_set ? layout->property.set : layout->property.get, &lookup->callable);
    else if (entry.type->kind_id == KIND_GETSET_DESCRIPTOR)
        read =
            read_field(python, entry.address, layout->getset_descriptor.definition, &definition) &&
            read_field(python, definition, is_set ? layout->getset_def.set : layout->getset_def.get,
                       &lookup->c_function);
    else if (special.owner)
        lookup->c_function = view_get(entry.type->view, slot);
    *has_code = lookup->callable || lookup->c_function;
    return read;
}
