/* Walks the DWARF units, and visits the type definitions that have the wanted names. */
#include "layout/dwarf/search.h"

#include "layout/dwarf/name_filter.h"

#include <string.h>

enum {
    MAX_NAMESPACE_DEPTH = 16,
};

struct pass {
    struct units *units;
    const struct type_search *search;
    struct name_filter *filter; /* NULL where it does not suit the file */
    bool *is_settled;
    struct mentions mentions;
    size_t unsettled;
    VECTOR(size_t) open; /* the positions of the names that this unit may settle */
    unsigned depth;
};

static bool may_name_a_struct(unsigned tag)
{
    return tag_is_struct(tag) || tag == DW_TAG_typedef || tag == DW_TAG_namespace ||
           tag == DW_TAG_imported_unit;
}

static enum step offer(struct pass *pass, const struct entry *entry)
{
    const struct type_search *search = pass->search;
    if (!search->names)
        return search->visit(search->context, 0, entry);

    for (size_t index = pass->open.count; index-- > 0;) {
        size_t position = pass->open.items[index];
        if (strcmp(search->names[position], entry->name) != 0)
            continue;
        enum step step = search->visit(search->context, position, entry);
        if (step == STEP_FAILED)
            return step;
        if (step == STEP_DONE) {
            pass->is_settled[position] = true;
            pass->unsettled--;
            pass->open.items[index] = pass->open.items[--pass->open.count];
        }
    }
    return pass->open.count ? STEP_ON : STEP_DONE;
}

static enum step visit_entry(void *context, const struct entry *entry)
{
    struct pass *pass = context;
    bool is_read = true;
    if (entry->tag == DW_TAG_imported_unit) {
        is_read = units_import(pass->units, entry->type);
    } else if (entry->tag == DW_TAG_namespace) {
        if (++pass->depth < MAX_NAMESPACE_DEPTH)
            is_read = die_visit_children(entry->die, may_name_a_struct, visit_entry, pass);
        pass->depth--;
    } else if (entry->name[0] && !entry->is_declaration) {
        return offer(pass, entry);
    }
    return is_read ? STEP_ON : STEP_FAILED;
}

static bool search_unit(struct pass *pass, const struct unit *unit)
{
    bool is_filtered = pass->filter && unit->root.file == units_main_file(pass->units) &&
                       !unit->root.in_types_section;
    struct mentions *mentions = &pass->mentions;
    if (is_filtered && !name_filter_scan(pass->filter, unit, pass->is_settled, mentions))
        return false;
    pass->open.count = 0;
    for (size_t position = 0; position < pass->search->count; position++)
        if (!pass->is_settled[position] && (!is_filtered || mentions->of_name[position]) &&
            !vector_push(&pass->open, position))
            return false;
    return (pass->search->names && !pass->open.count) ||
           die_visit_children_at(unit->root, is_filtered ? mentions->offsets.items : NULL,
                                 mentions->offsets.count, may_name_a_struct, visit_entry, pass);
}

static void pass_free(struct pass *pass)
{
    name_filter_destroy(pass->filter);
    free(pass->is_settled);
    free(pass->mentions.of_name);
    vector_free(&pass->mentions.offsets);
    vector_free(&pass->open);
}

bool search_run(struct units *units, const struct type_search *search)
{
    CLEANUP(pass_free)
    struct pass pass = {
        .units = units,
        .search = search,
        .is_settled = calloc(search->count + 1, sizeof(bool)),
        .mentions.of_name = calloc(search->count + 1, sizeof(bool)),
        .unsettled = search->names ? search->count : 1,
    };
    if (!pass.is_settled || !pass.mentions.of_name)
        return fail_no_memory();
    const struct dwarf_file *main = units_main_file(units);
    if (search->names && search->count && name_filter_suits(main, search->names, search->count) &&
        !(pass.filter = name_filter_create(main, search->names, search->count)))
        return false;

    for (size_t index = 0; pass.unsettled; index++) {
        struct unit unit;
        enum step step = units_at(units, index, &unit);
        if (step != STEP_ON)
            return step == STEP_DONE;
        if (!search_unit(&pass, &unit))
            return false;
    }
    return true;
}
