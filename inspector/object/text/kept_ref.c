#include "object/text/kept_ref.h"

bool kept_ref_make(struct python *python, address_t address, struct repr_budget budget,
                   struct arena *arena, struct kept_ref *ref)
{
    CLEANUP(repr_free) struct repr repr = {0};
    struct object object;
    if (!repr_make(python, address, budget, &repr))
        return false;
    *ref = (struct kept_ref){
        .address = address,
        .type = object_open(python, address, &object) ? repr_class_name(python, object) : NULL,
        .repr = {.bytes = text_keep(&repr.text, arena), .length = repr.text.length},
        .is_cut = repr.is_cut,
    };
    return ref->repr.bytes &&
           (!repr.damage.length || (ref->damage = text_keep(&repr.damage, arena)));
}
