/* libdw is the oracle, on this very program. */
#include "child.h"

#include "target/modules/dwarf_image.h"
#include "target/modules/line_program.h"
#include "target/shared_library.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* clang-format off */
#define FUNCTIONS(each) \
    each(dwarf_attr) each(dwarf_begin) each(dwarf_end) each(dwarf_formudata) \
    each(dwarf_get_units) each(dwarf_getsrc_die) each(dwarf_line_file) each(dwarf_lineno) \
    each(dwarf_ranges)
/* clang-format on */
SHARED_LIBRARY(libdw, "libdw.so.1", "libdw", FUNCTIONS)

static struct binary *self;
static struct dwarf_image image;
static Elf_Data *lines;

static int open_self(void **state)
{
    (void)state;
    return !libdw_load() || !(self = binary_open("/proc/self/exe", NULL)) ||
           !dwarf_image_open(&image, self) || !(lines = dwarf_image_lines(&image));
}

static int close_self(void **state)
{
    (void)state;
    dwarf_image_close(&image);
    binary_destroy(self);
    return 0;
}

static size_t compare_range(const struct line_program *program, Dwarf_Die *unit, Dwarf_Addr start,
                            Dwarf_Addr end)
{
    size_t count = 0;
    for (Dwarf_Addr address = start; start && address < end; address++) {
        Dwarf_Line *expected = libdw.dwarf_getsrc_die(unit, address);
        struct line_row row;
        assert_int_equal(line_program_find(program, address, &row), expected != NULL);
        if (!expected)
            continue;
        Dwarf_Files *files = NULL;
        size_t file = 0;
        int line = 0;
        libdw.dwarf_line_file(expected, &files, &file);
        libdw.dwarf_lineno(expected, &line);
        assert_int_equal(row.file, file);
        assert_int_equal(row.line, line);
        count++;
    }
    return count;
}

static size_t compare_unit(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;
    if (libdw.dwarf_formudata(libdw.dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset))
        return 0;
    CLEANUP(line_program_free) struct line_program program;
    assert_works(line_program_read(
        &program, (struct mapped_file){(uint8_t *)lines->d_buf + offset, lines->d_size - offset}));
    size_t count = 0;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t at = 0; (at = libdw.dwarf_ranges(unit, at, &base, &start, &end)) > 0;)
        count += compare_range(&program, unit, start, end);
    return count;
}

TEST(every_byte_of_code_has_the_line_that_libdw_gives)
{
    Dwarf *dwarf = libdw.dwarf_begin(binary_descriptor(self), DWARF_C_READ);
    Dwarf_Die unit;
    size_t count = 0;
    for (Dwarf_CU *at = NULL; libdw.dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        count += compare_unit(&unit);
    assert_true(count > 5000);
    libdw.dwarf_end(dwarf);
}

/* Each copy ends where the memory does. */
TEST(a_damaged_unit_is_read_within_its_bytes)
{
    size_t room = min_u64(lines->d_size, 2048);
    uint8_t *pages = map_pages(2, MAP_PRIVATE);
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    unsigned seed = 1;
    size_t found = 0;
    for (size_t size = 1; size <= room; size++) {
        uint8_t *bytes = memcpy(pages + PAGE - size, lines->d_buf, size);
        for (int count = 0; count < 4; count++)
            bytes[(size_t)rand_r(&seed) % size] = (uint8_t)rand_r(&seed);
        CLEANUP(line_program_free) struct line_program program;
        if (!line_program_read(&program, (struct mapped_file){bytes, size}))
            continue;
        line_program_hide_rows(&program, bytes);
        struct line_row row;
        for (uint64_t address = 0; address < self->file.size; address += 256)
            found += line_program_find(&program, address, &row);
    }
    assert_true(found > 0);
    munmap(pages, 2 * PAGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_byte_of_code_has_the_line_that_libdw_gives),
        cmocka_unit_test(a_damaged_unit_is_read_within_its_bytes),
    };
    return cmocka_run_group_tests(tests, open_self, close_self);
}
