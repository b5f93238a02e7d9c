#include "object/facts.h"

static enum values_style values_style_of(const struct layout *layout)
{
    if (!layout->dict_values.shape.size)
        return VALUES_NONE;
    if (layout->dict_values.is_embedded.present)
        return VALUES_INLINE;
    /* Type watchers came in the release that merged the words for the dict and the values. */
    return layout->type.watched.present ? VALUES_TAGGED : VALUES_OWN_WORD;
}

struct features features_of(const struct layout *layout)
{
    return (struct features){
        .python2 = layout->machine_int.shape.size != 0,
        .free_threaded = layout->object.local_refcount.present,
        /* Immortal objects and per-interpreter state for static types came in one release. */
        .immortal_objects = layout->static_type_state.shape.size != 0,
        .values = values_style_of(layout),
    };
}
