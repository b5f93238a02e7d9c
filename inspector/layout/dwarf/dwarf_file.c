/* Reads the units and entries of one DWARF file through libdwarf. */
#include "layout/dwarf/dwarf_file.h"

#include "base/error.h"
#include "layout/dwarf/libdwarf_handle.h"

#include <stdatomic.h>
#include <string.h>

struct dwarf_file {
    struct libdwarf_handle handle;
    struct dwarf_file *shared;
    uint16_t serial;
    bool in_types_section;
    uint64_t next_unit;
};

static bool tie_to_shared(struct dwarf_file *file)
{
    return !file->shared ||
           libdwarf.dwarf_set_tied_dbg(file->handle.debug, file->shared->handle.debug, NULL) ==
               DW_DLV_OK ||
           libdwarf_fail(&file->handle, "its dwz file does not fit");
}

struct dwarf_file *dwarf_file_open(int descriptor, const char *path, struct dwarf_file *shared)
{
    static atomic_uint opened;
    struct dwarf_file *file = allocate_zeroed(sizeof *file);
    if (!file)
        return NULL;
    file->shared = shared;
    file->serial = (uint16_t)opened++;
    if (debug_sections_open(&file->handle.sections, descriptor, path) &&
        libdwarf_start(&file->handle) && tie_to_shared(file))
        return file;
    dwarf_file_close(file);
    return NULL;
}

void dwarf_file_close(struct dwarf_file *file)
{
    if (!file)
        return;
    libdwarf_finish(&file->handle);
    free(file);
}

const struct debug_sections *dwarf_file_sections(const struct dwarf_file *file)
{
    return &file->handle.sections;
}

bool dwarf_file_has_shared(const struct dwarf_file *file)
{
    return file->shared != NULL;
}

static void release_die(const Dwarf_Die *die)
{
    if (*die)
        libdwarf.dwarf_dealloc_die(*die);
}

static void release_attribute(const Dwarf_Attribute *attribute)
{
    if (*attribute)
        libdwarf.dwarf_dealloc_attribute(*attribute);
}

static struct die place_of(struct dwarf_file *file, Dwarf_Die die)
{
    Dwarf_Off offset = 0;
    libdwarf.dwarf_dieoffset(die, &offset, NULL);
    return (struct die){file, offset, !libdwarf.dwarf_get_die_infotypes_flag(die)};
}

static unsigned form_of(Dwarf_Attribute attribute)
{
    Dwarf_Half form = 0;
    libdwarf.dwarf_whatform(attribute, &form, NULL);
    return form;
}

/* False for an expression or a reference, whose value is known only at run time. */
static bool read_constant(Dwarf_Attribute attribute, uint64_t *value)
{
    Dwarf_Signed signed_value = 0;
    Dwarf_Unsigned unsigned_value = 0;
    switch (form_of(attribute)) {
    case DW_FORM_sdata:
    case DW_FORM_implicit_const:
        libdwarf.dwarf_formsdata(attribute, &signed_value, NULL);
        *value = (uint64_t)signed_value;
        return true;
    case DW_FORM_data1:
    case DW_FORM_data2:
    case DW_FORM_data4:
    case DW_FORM_data8:
    case DW_FORM_udata:
        libdwarf.dwarf_formudata(attribute, &unsigned_value, NULL);
        *value = unsigned_value;
        return true;
    default:
        return false;
    }
}

static struct die follow_signature(struct dwarf_file *file, Dwarf_Attribute attribute)
{
    Dwarf_Sig8 signature;
    Dwarf_Bool is_info = false;
    CLEANUP(release_die) Dwarf_Die die = NULL;
    if (libdwarf.dwarf_formsig8(attribute, &signature, NULL) == DW_DLV_OK &&
        libdwarf.dwarf_find_die_given_sig8(file->handle.debug, &signature, &die, &is_info, NULL) ==
            DW_DLV_OK)
        return place_of(file, die);
    libdwarf_fail(&file->handle, "a type unit is missing");
    return (struct die){0};
}

static struct die read_reference(struct die from, Dwarf_Attribute attribute)
{
    unsigned form = form_of(attribute);
    if (form == DW_FORM_ref_sig8)
        return follow_signature(from.file, attribute);

    Dwarf_Off offset = 0;
    libdwarf.dwarf_global_formref(attribute, &offset, NULL);
    if (form != DW_FORM_GNU_ref_alt && form != DW_FORM_ref_sup4 && form != DW_FORM_ref_sup8)
        return (struct die){from.file, offset, from.in_types_section && form != DW_FORM_ref_addr};
    if (!from.file->shared)
        libdwarf_fail(&from.file->handle, "it refers to a dwz file that it does not name");
    return (struct die){from.file->shared, offset, false};
}

static const char *read_string(Dwarf_Attribute attribute)
{
    char *string = NULL;
    return libdwarf.dwarf_formstring(attribute, &string, NULL) == DW_DLV_OK ? string : "";
}

/* Before DWARF 5, a bit-field is placed from the top of its storage unit. */
struct old_bit_field {
    bool is_used;
    uint64_t bits_above;
};

static void read_attribute(Dwarf_Attribute attribute, struct entry *entry,
                           struct old_bit_field *old)
{
    Dwarf_Half name = 0;
    uint64_t value = 0;
    libdwarf.dwarf_whatattr(attribute, &name, NULL);
    switch (name) {
    case DW_AT_name:
        entry->name = read_string(attribute);
        break;
    case DW_AT_signature:
    case DW_AT_import:
    case DW_AT_type:
        entry->is_stub |= name == DW_AT_signature;
        entry->type = read_reference(entry->die, attribute);
        break;
    case DW_AT_declaration:
        entry->is_declaration = true;
        break;
    case DW_AT_encoding:
        entry->encoding = read_constant(attribute, &value) ? (unsigned)value : 0;
        break;
    case DW_AT_byte_size:
        read_constant(attribute, &entry->byte_size);
        break;
    case DW_AT_bit_size:
        read_constant(attribute, &entry->bit_size);
        break;
    case DW_AT_bit_offset:
        old->is_used = read_constant(attribute, &old->bits_above);
        break;
    case DW_AT_data_bit_offset:
    case DW_AT_data_member_location:
        entry->is_placed_at_run_time |= !read_constant(attribute, &value);
        entry->bit_position += name == DW_AT_data_bit_offset ? value : 8 * value;
        break;
    case DW_AT_count:
    case DW_AT_upper_bound:
        entry->has_count = read_constant(attribute, &value);
        entry->count = entry->has_count ? value + (name == DW_AT_upper_bound) : 0;
        break;
    default:
        break;
    }
}

static bool read_entry(struct dwarf_file *file, Dwarf_Die die, struct entry *entry)
{
    Dwarf_Half tag = 0;
    libdwarf.dwarf_tag(die, &tag, NULL);
    *entry = (struct entry){.die = place_of(file, die), .tag = tag, .name = ""};

    Dwarf_Attribute *attributes = NULL;
    Dwarf_Signed count = 0;
    struct old_bit_field old = {0};
    if (libdwarf.dwarf_attrlist(die, &attributes, &count, NULL) == DW_DLV_OK) {
        for (Dwarf_Signed index = 0; index < count; index++) {
            read_attribute(attributes[index], entry, &old);
            libdwarf.dwarf_dealloc_attribute(attributes[index]);
        }
        libdwarf.dwarf_dealloc(file->handle.debug, attributes, DW_DLA_LIST);
    }
    if (old.is_used)
        entry->bit_position += 8 * entry->byte_size - old.bits_above - entry->bit_size;
    return !file->handle.has_failed;
}

static bool open_die(struct die place, Dwarf_Die *die)
{
    return libdwarf.dwarf_offdie_b(place.file->handle.debug, place.offset, !place.in_types_section,
                                   die, NULL) == DW_DLV_OK ||
           libdwarf_fail(&place.file->handle, "a reference leads nowhere");
}

uint64_t die_key(struct die die)
{
    return (uint64_t)die.file->serial << 48 | die.offset << 2 |
           (uint64_t)die.in_types_section << 1 | 1;
}

bool die_read(struct die die, struct entry *entry)
{
    CLEANUP(release_die) Dwarf_Die opened = NULL;
    return open_die(die, &opened) && read_entry(die.file, opened, entry);
}

static Dwarf_Die next_sibling(struct die parent, Dwarf_Die child)
{
    Dwarf_Die sibling = NULL;
    int status = libdwarf.dwarf_siblingof_b(parent.file->handle.debug, child,
                                            !parent.in_types_section, &sibling, NULL);
    return status == DW_DLV_OK ? sibling : NULL;
}

/* Skips the offsets before the next child, and tells if there were any. NULL matches all. */
static bool pass_offsets(const uint64_t **offsets, size_t *count, Dwarf_Die next)
{
    Dwarf_Off end = UINT64_MAX;
    size_t before = *count;
    if (!*offsets)
        return true;
    if (next)
        libdwarf.dwarf_dieoffset(next, &end, NULL);
    for (; *count && **offsets < end; --*count)
        ++*offsets;
    return *count < before;
}

bool die_visit_children_at(struct die parent, const uint64_t *offsets, size_t count,
                           bool (*is_wanted)(unsigned tag),
                           enum step (*visit)(void *context, const struct entry *child),
                           void *context)
{
    CLEANUP(release_die) Dwarf_Die opened = NULL;
    CLEANUP(release_die) Dwarf_Die next = NULL;
    if (!open_die(parent, &opened))
        return false;
    libdwarf.dwarf_child(opened, &next, NULL);
    while (next && (!offsets || count)) {
        CLEANUP(release_die) Dwarf_Die child = next;
        next = next_sibling(parent, child);
        Dwarf_Half tag = 0;
        libdwarf.dwarf_tag(child, &tag, NULL);
        if (!pass_offsets(&offsets, &count, next) || !is_wanted(tag))
            continue;
        struct entry entry;
        enum step step =
            read_entry(parent.file, child, &entry) ? visit(context, &entry) : STEP_FAILED;
        if (step != STEP_ON)
            return step == STEP_DONE;
    }
    return !parent.file->handle.has_failed;
}

bool die_visit_children(struct die parent, bool (*is_wanted)(unsigned tag),
                        enum step (*visit)(void *context, const struct entry *child), void *context)
{
    return die_visit_children_at(parent, NULL, 0, is_wanted, visit, context);
}

static const char *string_attribute(Dwarf_Die die, Dwarf_Half name)
{
    CLEANUP(release_attribute) Dwarf_Attribute attribute = NULL;
    return libdwarf.dwarf_attr(die, name, &attribute, NULL) == DW_DLV_OK ? read_string(attribute)
                                                                         : NULL;
}

static bool describe_unit(struct dwarf_file *file, struct unit *unit)
{
    CLEANUP(release_die) Dwarf_Die root = NULL;
    if (libdwarf.dwarf_siblingof_b(file->handle.debug, NULL, !file->in_types_section, &root,
                                   NULL) != DW_DLV_OK)
        return libdwarf_fail(&file->handle, "a unit is empty");
    unit->root = place_of(file, root);

    CLEANUP(release_attribute) Dwarf_Attribute id = NULL;
    if (libdwarf.dwarf_attr(root, DW_AT_GNU_dwo_id, &id, NULL) == DW_DLV_OK)
        read_constant(id, &unit->split_id);
    if (file->handle.sections.is_split)
        return !file->handle.has_failed;

    const char *name = string_attribute(root, DW_AT_name);
    unit->is_link_time = name && strcmp(name, "<artificial>") == 0;
    if (unit->split_id) {
        unit->split_name = string_attribute(root, id ? DW_AT_GNU_dwo_name : DW_AT_dwo_name);
        unit->directory = string_attribute(root, DW_AT_comp_dir);
    }
    return !file->handle.has_failed;
}

enum step dwarf_file_next_unit(struct dwarf_file *file, struct unit *unit)
{
    Dwarf_Sig8 signature = {{0}};
    Dwarf_Unsigned type_offset = 0;
    Dwarf_Unsigned next = 0;
    Dwarf_Half kind = 0;
    /* The handler is bypassed, since in a .dwp file libdwarf recovers from its own errors. */
    Dwarf_Error error = NULL;
    int status = libdwarf.dwarf_next_cu_header_d(file->handle.debug, !file->in_types_section, NULL,
                                                 NULL, NULL, NULL, NULL, NULL, &signature,
                                                 &type_offset, &next, &kind, &error);
    if (status == DW_DLV_ERROR)
        libdwarf_take_error(error, &file->handle);
    if (file->handle.has_failed)
        return STEP_FAILED;
    if (status != DW_DLV_OK) {
        if (file->in_types_section)
            return STEP_DONE;
        file->in_types_section = true;
        file->next_unit = 0;
        return dwarf_file_next_unit(file, unit);
    }
    *unit = (struct unit){.start = file->next_unit, .end = next};
    file->next_unit = next;
    if (kind == DW_UT_skeleton || kind == DW_UT_split_compile)
        memcpy(&unit->split_id, &signature, sizeof unit->split_id);
    return describe_unit(file, unit) ? STEP_ON : STEP_FAILED;
}
