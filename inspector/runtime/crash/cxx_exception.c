/*
 * The Itanium C++ ABI puts a __cxa_exception before each thrown object. That header ends with an
 * _Unwind_Exception, whose first word names the language. A thread-local variable of the C++
 * library points to the header of the exception that the thread has caught last.
 */
#include "runtime/crash/cxx_exception.h"

#include "base/demangle.h"
#include "object/read.h"
#include "runtime/crash/messages.h"

enum {
    UNWIND_HEADER_SIZE = 32,
    TYPE_BEFORE_UNWIND_HEADER = 80,
    WHOLE_HEADER_SIZE = 128, /* what the libraries allocate before the object */
    MOST_MEMBER_BYTES = 256,

    MOST_VECTOR_WORDS = 2048,
    SEARCHED_BYTES = 2048, /* of each module's thread-local variables */
};

/* The last byte of each class is 0, or 1 where std::rethrow_exception() has thrown it. */
#define GNU_CLASS UINT64_C(0x474e5543432b2b00)   /* "GNUCC++" */
#define CLANG_CLASS UINT64_C(0x434c4e47432b2b00) /* "CLNGC++" */

/* Returns the thrown object, or 0. libc++abi has one or two more words at the header's start. */
static address_t object_after(struct python *python, address_t header)
{
    for (uint64_t extra = 0; header && header % WORD == 0 && extra <= 2 * WORD; extra += WORD) {
        address_t unwind = header + extra + TYPE_BEFORE_UNWIND_HEADER;
        uint64_t class = 0;
        address_t primary = 0;
        if (!read_word(python, unwind, &class))
            return 0;
        if ((class & ~UINT64_C(1)) != (extra ? CLANG_CLASS : GNU_CLASS))
            continue;
        if (!(class & 1))
            return unwind + UNWIND_HEADER_SIZE;
        return read_word(python, header + (extra ? extra - WORD : 0), &primary) ? primary : 0;
    }
    return 0;
}

static address_t object_at(struct python *python, address_t variable)
{
    address_t header = 0;
    return read_word(python, variable, &header) ? object_after(python, header) : 0;
}

/*
 * The variable is hidden, and a module may have its own copy of the library. So this searches the
 * blocks that the thread's vector (the DTV) lists, and the static ones beside the thread pointer.
 */
static address_t find_object(struct python *python, address_t thread_pointer)
{
    address_t first = 0;
    uint64_t length = 0;
    address_t vector = 0;
    if (!read_word(python, thread_pointer, &first))
        return 0;
    /* On x86-64 the first word points to itself, and the static blocks lie below it. */
    bool is_below = first == thread_pointer;
    if (!read_word(python, thread_pointer + (is_below ? WORD : 0), &vector) ||
        !read_word(python, vector - 2 * WORD, &length))
        return 0;
    address_t found = 0;
    for (uint64_t offset = 0; offset < SEARCHED_BYTES && !found; offset += WORD) {
        found = object_at(python, is_below ? thread_pointer - offset : thread_pointer + offset);
        address_t block = 0;
        for (uint64_t i = 1; !found && i < min_u64(2 * length + 2, MOST_VECTOR_WORDS) &&
                             read_word(python, vector + i * WORD, &block);
             i++)
            found = block && block != UINT64_MAX ? object_at(python, block + offset) : 0;
    }
    return found;
}

/* Returns how many bytes the object has at least, by the size of its chunk in glibc's malloc. */
static uint64_t least_size(struct python *python, address_t object)
{
    uint64_t chunk = 0;
    if (!read_word(python, object - WHOLE_HEADER_SIZE - WORD, &chunk))
        return WORD;
    uint64_t size = (chunk & ~UINT64_C(15)) - 2 * WORD - WHOLE_HEADER_SIZE;
    return size < UINT16_MAX ? max_u64(min_u64(size, MOST_MEMBER_BYTES), WORD) : 2 * WORD;
}

/* what() cannot be run. In the standard classes, and most others, it returns the first string. */
static void append_first_string(struct python *python, address_t object, address_t type_info,
                                struct text *message)
{
    for (uint64_t offset = 0; offset < least_size(python, object); offset += WORD) {
        address_t member = 0;
        address_t before = 0;
        if (!read_word(python, object + offset, &member))
            return;
        bool is_vtable = read_word(python, member - WORD, &before) && before == type_info;
        if (!is_vtable && message_append(python, member, message))
            return;
    }
}

bool cxx_exception_find(const struct crash_site *site, struct text *type, struct text *message)
{
    struct python *python = site->python;
    SCOPED_TEXT(mangled);
    address_t object = find_object(python, site->thread->thread_pointer);
    address_t type_info = 0;
    address_t name = 0;
    if (!object ||
        !read_word(python, object - UNWIND_HEADER_SIZE - TYPE_BEFORE_UNWIND_HEADER, &type_info) ||
        !read_word(python, type_info + WORD, &name) || !read_c_string(python, name, &mangled))
        return false;
    /* GCC marks the name of a class that is local to its file. */
    const char *start = text_string(&mangled) + (*text_string(&mangled) == '*');
    if (!demangle_append_type(start, type))
        text_append(type, start);
    append_first_string(python, object, type_info, message);
    return true;
}
