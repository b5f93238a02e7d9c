#include "command/kept_ref.h"

#include "command/ref.h"

bool kept_ref_make(struct python *python, address_t address, struct repr_budget budget,
                   struct arena *arena, struct kept_ref *ref)
{
    CLEANUP(repr_free) struct repr repr = {0};
    struct object object;
    if (!repr_make(python, address, budget, &repr))
        return false;
    *ref = (struct kept_ref){
        .address = address,
        .type = object_open(python, address, &object) ? ref_class_name(python, object) : NULL,
        .repr = {.bytes = text_keep(&repr.text, arena), .length = repr.text.length},
        .is_cut = repr.is_cut,
    };
    return ref->repr.bytes &&
           (!repr.damage.length || (ref->damage = text_keep(&repr.damage, arena)));
}

void kept_ref_report(struct report *report, const char *key, const struct kept_ref *ref)
{
    if (!ref) {
        report_null(report, key);
        return;
    }
    report_begin_record(report, key);
    report_address(report, "address", ref->address);
    report_string(report, "type", ref->type);
    report_text(report, "repr", &ref->repr);
    if (ref->is_cut)
        report_boolean(report, "cut", true);
    report_end(report);
}
