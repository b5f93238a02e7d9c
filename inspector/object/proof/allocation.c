/* Checks the layout of the GC head before an object, and of mimalloc's segment around it. */
#include "layout/release.h"
#include "object/proof/landmark.h"
#include "object/proof/steps.h"
#include "target/regions.h"

enum {
    LARGEST_GC_HEAD = 4 * WORD
};

/* Before 3.8 the head ends in padding that varies by patch release. `type`'s dict shows it. */
bool prove_gc_head(struct python *python)
{
    struct layout *layout = python->layout;
    address_t dict = peek_field(python, python->type_type, layout->type.dict);
    if (!layout->gc_head.refs.present)
        return true;
    for (uint32_t size = layout->gc_head.refs.offset + WORD; size <= LARGEST_GC_HEAD;
         size += WORD) {
        if (is_circular_list(python, dict - size)) {
            layout->gc_head.shape.size = size;
            return true;
        }
    }
    uint64_t word = 0;
    return read_word(python, dict, &word) &&
           fail(ERROR_UNSUPPORTED, "no PyGC_Head lies before the dict of 'type'");
}

/* The lengths of the pages add up to the segment's only if their offset is right. */
static bool has_pages(struct python *python, address_t segment)
{
    const struct layout *layout = python->layout;
    struct field slices = layout->mimalloc_segment.slices;
    uint64_t end = peek_field(python, segment, layout->mimalloc_segment.entry_count);
    uint64_t index = 0;
    for (uint64_t step = 1; step && index < min_u64(end, slices.count); index += step) {
        step = peek_field(python, segment + slices.offset + index * slices.size,
                          layout->mimalloc_page.slice_count);
    }
    return end && index == end;
}

static bool has_segment_size(struct python *python, address_t segment)
{
    const struct layout *layout = python->layout;
    uint64_t size = peek_field(python, segment, layout->mimalloc_segment.size);
    return size && size == peek_field(python, segment, layout->mimalloc_segment.slice_count) *
                               MIMALLOC_SLICE_SIZE;
}

/* An interpreter that has ended points to no object, but its segments are still there. */
static address_t search_segment(struct python *python)
{
    struct regions regions = target_regions(python->target);
    vector_for_each (region, &regions) {
        for (address_t at = align_up(region->start, MIMALLOC_SEGMENT_ALIGNMENT);
             region->writable && at - region->start < region->saved;
             at += MIMALLOC_SEGMENT_ALIGNMENT) {
            if (has_segment_size(python, at))
                return at;
        }
    }
    return 0;
}

/* A free-threaded build always uses mimalloc, and other builds only on request. */
void prove_mimalloc(struct python *python)
{
    struct layout *layout = python->layout;
    if (!layout->mimalloc_segment.shape.size)
        return;
    address_t segment =
        peek_field(python, python->interpreter, layout->interpreter_state.sys_dict) &
        -(address_t)MIMALLOC_SEGMENT_ALIGNMENT;
    if (!python->features.free_threaded && !has_segment_size(python, segment))
        return;
    if (!segment)
        segment = search_segment(python);
    /* Under Py_DEBUG each page has keys that scramble its free lists. */
    bool is_debug = release_flavour(module_binary(layout->interpreter)) & FLAVOUR_DEBUG;
    if (layout->mimalloc_page.keys.present != is_debug || !has_pages(python, segment))
        layout_give_up(layout, layout->mimalloc_page.shape.declaration);
}
