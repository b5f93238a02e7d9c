/* Loads libdwarf, and gives it our sections through its object access interface. */
#include "layout/dwarf/libdwarf_handle.h"

#include <dwarf.h>
#include <pthread.h>

/* libdwarf changed its interface when it went from dated releases to numbered ones. */
#ifdef DW_LIBDWARF_VERSION_MAJOR
typedef Dwarf_Obj_Access_Interface_a object_interface;
typedef Dwarf_Obj_Access_Methods_a object_methods;
typedef Dwarf_Obj_Access_Section_a object_section;
typedef Dwarf_Unsigned section_number;
typedef Dwarf_Small byte_order;
#define METHOD(name) .om_##name
#define SECTION(name) .as_##name
#define LITTLE_ENDIAN_OBJECT DW_END_little
#define QUOTE(number) #number
#define SONAME(major) "libdwarf.so." QUOTE(major)
#define LIBRARY_FILE LIBDWARF_FOLDER SONAME(DW_LIBDWARF_VERSION_MAJOR)
#define FINISH(debug) libdwarf.dwarf_object_finish(debug)
#else
typedef Dwarf_Obj_Access_Interface object_interface;
typedef Dwarf_Obj_Access_Methods object_methods;
typedef Dwarf_Obj_Access_Section object_section;
typedef Dwarf_Half section_number;
typedef Dwarf_Endianness byte_order;
#define METHOD(name) .name
#define SECTION(name) .name
#define LITTLE_ENDIAN_OBJECT DW_OBJECT_LSB
#define LIBRARY_FILE "libdwarf.so.1"
#define FINISH(debug) libdwarf.dwarf_object_finish(debug, NULL)
#endif

struct libdwarf_functions libdwarf;

/* Everything is freed as soon as it is read, so libdwarf need not track its allocations. */
static void disable_allocation_tracking(void)
{
    libdwarf.dwarf_set_de_alloc_flag(0);
}

static int get_section_info(void *object, section_number number, object_section *info, int *error)
{
    (void)error;
    const struct libdwarf_handle *handle = object;
    /* As in ELF, section 0 is empty. */
    const struct debug_section *section = number ? &handle->sections.all.items[number - 1] : NULL;
    *info = (object_section){SECTION(name) = section ? section->name : "",
                             SECTION(type) = section ? SHT_PROGBITS : SHT_NULL,
                             SECTION(size) = section ? section->content.size : 0};
    return DW_DLV_OK;
}

static int load_section(void *object, section_number number, Dwarf_Small **bytes, int *error)
{
    struct libdwarf_handle *handle = object;
    if (!number)
        return DW_DLV_NO_ENTRY;
    struct debug_section *section = &handle->sections.all.items[number - 1];
    if (!debug_section_read(&handle->sections, section)) {
        handle->has_failed = true;
        *error = DW_DLE_ELF_SECT_ERR;
        return DW_DLV_ERROR;
    }
    *bytes = (Dwarf_Small *)section->content.bytes;
    return DW_DLV_OK;
}

static byte_order get_byte_order(void *object)
{
    (void)object;
    return LITTLE_ENDIAN_OBJECT;
}

static Dwarf_Small get_pointer_size(void *object)
{
    return (Dwarf_Small)((struct libdwarf_handle *)object)->sections.pointer_size;
}

static Dwarf_Unsigned get_section_count(void *object)
{
    return ((struct libdwarf_handle *)object)->sections.all.count + 1;
}

#ifdef DW_LIBDWARF_VERSION_MAJOR
/* libdwarf uses this size only as a bound, and inflated sections may exceed the file's size. */
static Dwarf_Unsigned get_filesize(void *object)
{
    uint64_t size = 1 << 12;
    vector_for_each (section, &((struct libdwarf_handle *)object)->sections.all)
        size += section->content.size;
    return size;
}
#endif

static const object_methods methods = {
    METHOD(get_section_info) = get_section_info, METHOD(load_section) = load_section,
    METHOD(get_byte_order) = get_byte_order,     METHOD(get_length_size) = get_pointer_size,
    METHOD(get_pointer_size) = get_pointer_size, METHOD(get_section_count) = get_section_count,
#ifdef DW_LIBDWARF_VERSION_MAJOR
    METHOD(get_filesize) = get_filesize,
#endif
};

bool libdwarf_fail(struct libdwarf_handle *handle, const char *cause)
{
    if (!handle->has_failed)
        error_set(ERROR_CORRUPT, 0, "cannot read the DWARF of %s (%s); get a fresh copy of it",
                  handle->sections.path, cause);
    handle->has_failed = true;
    return false;
}

void libdwarf_take_error(Dwarf_Error error, Dwarf_Ptr context)
{
    struct libdwarf_handle *handle = context;
    libdwarf_fail(handle, libdwarf.dwarf_errmsg(error));
    if (handle->debug)
        libdwarf.dwarf_dealloc_error(handle->debug, error);
}

bool libdwarf_start(struct libdwarf_handle *handle)
{
    static const char *const names[] = {LIBDWARF_FUNCTIONS(SHARED_LIBRARY_NAME)};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    /*
     * libdwarf needs a namespace of its own. libdw has functions of the same names, and if a host
     * such as GDB has loaded libdw, even libdwarf's calls to itself would go there.
     */
    if (!shared_library_load(LIBRARY_FILE, "libdwarf", true, names, COUNT_OF(names), &libdwarf))
        return false;
    pthread_once(&once, disable_allocation_tracking);

    object_interface *interface = handle->interface = malloc(sizeof *interface);
    if (!interface)
        return fail_no_memory();
    *interface = (object_interface){handle, &methods};
    unsigned group = handle->sections.is_split ? DW_GROUPNUMBER_DWO : DW_GROUPNUMBER_BASE;
    Dwarf_Debug debug = NULL;
    if (libdwarf.dwarf_object_init_b(interface, libdwarf_take_error, handle, group, &debug, NULL) !=
        DW_DLV_OK)
        return libdwarf_fail(handle, "its sections are incomplete");
    handle->debug = debug;
    return true;
}

void libdwarf_finish(struct libdwarf_handle *handle)
{
    if (handle->debug)
        FINISH(handle->debug);
    free(handle->interface);
    debug_sections_close(&handle->sections);
}
