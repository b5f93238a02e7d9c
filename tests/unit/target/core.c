/* Cores in forms that the kernel writes only rarely, and damaged ones. */
#include "child.h"

#include "target/core/core_format.h"
#include "target/core/snapshot.h"
#include "target/modules/elf_format.h"
#include "target/modules/module.h"
#include "target/regions.h"
#include "target/threads.h"

#include <fcntl.h>

static char path[] = "/var/tmp/obhead-core-XXXXXX";
static int descriptor = -1;
static Elf64_Phdr *segments;
static size_t segment_count;

static void read_at(void *buffer, size_t size, uint64_t offset)
{
    assert_int_equal(pread(descriptor, buffer, size, (off_t)offset), size);
}

/* Three regions side by side, that differ only in their permissions. */
static uint8_t *pages;

static volatile bool *is_spinning;

/* A leaf that saves no register, so that another function can be put in its place. */
static __attribute__((noinline, no_sanitize("address", "undefined"))) void spin(void)
{
    for (;;)
        *is_spinning = true;
}

/* The child runs, because a snapshot has only a few registers of a thread that sleeps. */
static pid_t start_spinning_child(void)
{
    is_spinning = map_pages(1, MAP_SHARED);
    pid_t child = child_start(NULL, spin);
    while (!*is_spinning)
        usleep(1000);
    return child;
}

static int take_snapshot(void **state)
{
    (void)state;
    if (!pages) {
        close(mkstemp(path));
        pages = map_pages(3, MAP_PRIVATE);
        for (size_t index = 0; index < 3 * PAGE; index++)
            pages[index] = (uint8_t)(index % 251);
        mprotect(pages + PAGE, PAGE, PROT_READ);
    }
    pid_t child = start_spinning_child();
    struct target *target = open_child(child);
    struct snapshot_summary summary;
    assert_works(target_snapshot(target, path, NULL, 0, &summary));
    target_destroy(target);
    child_end(child);

    Elf64_Ehdr header;
    descriptor = open(path, O_RDWR);
    read_at(&header, sizeof header, 0);
    segment_count = header.e_phnum;
    segments = mmap(NULL, header.e_phoff + segment_count * sizeof *segments, PROT_READ | PROT_WRITE,
                    MAP_SHARED, descriptor, 0);
    segments = (Elf64_Phdr *)((char *)segments + header.e_phoff);
    return 0;
}

static int remove_snapshot(void **state)
{
    (void)state;
    return close(descriptor) || unlink(path);
}

static struct target *open_core(void)
{
    struct target *target = target_open_core(path, NULL);
    assert_works(target);
    return target;
}

static Elf64_Phdr *segment_of(const void *pointer)
{
    size_t index = 1;
    while (address_of(pointer) - segments[index].p_vaddr >= segments[index].p_memsz)
        index++;
    return &segments[index];
}

TEST(segments_in_any_order_and_place)
{
    Elf64_Phdr *middle = segment_of(pages + PAGE);
    Elf64_Phdr moved = *middle;
    moved.p_offset = (uint64_t)lseek(descriptor, 0, SEEK_END) + 3;
    assert_true(file_write_at(descriptor, pages + PAGE, PAGE, moved.p_offset));
    *middle = segments[1];
    segments[1] = moved;

    struct target *target = open_core();
    struct window window;
    assert_works(target_window(target, address_of(pages + 5), 3 * PAGE - 5, &window));
    assert_memory_equal(window.bytes + (address_of(pages + 5) - window.start), pages + 5,
                        3 * PAGE - 5);
    target_destroy(target);
}

TEST(only_constants_come_from_the_binary)
{
    static const uint64_t constant = 0xc0457a47;
    static uint64_t variable = 7;
    segment_of(&constant)->p_filesz = 0;
    segment_of(&variable)->p_filesz = 0;
    segment_of(pages + PAGE)->p_filesz = 100;

    struct target *target = open_core();
    assert_int_equal(word_at(target, &constant), constant);
    assert_missing(target, address_of(&variable), 8, "not saved");
    assert_missing(target, address_of(pages), 2 * PAGE, "not saved");
    assert_int_equal(error_last()->address, address_of(pages + PAGE + 100));
    assert_int_equal(target_region_at(target, address_of(pages + PAGE))->saved, 100);
    target_destroy(target);
}

TEST(cut_in_the_middle_of_a_page)
{
    assert_int_equal(ftruncate(descriptor, (off_t)segment_of(pages + PAGE)->p_offset + 9), 0);
    struct target *target = open_core();
    assert_true(target_describe(target)->truncated);
    assert_int_equal(word_at(target, pages + PAGE + 1) & 0xff, pages[PAGE + 1]);
    assert_missing(target, address_of(pages + PAGE + 2), 8, "truncated");
    target_destroy(target);
}

static uint64_t offset_of_note(uint32_t type)
{
    struct mapped_file file;
    assert_true(file_map(descriptor, &file));
    struct mapped_file notes = {file.bytes + segments->p_offset, segments->p_filesz};
    struct note note = {0};
    while (note.type != type)
        assert_true(elf_next_note(&notes, 4, &note));
    uint64_t offset = (uint64_t)(note.bytes - file.bytes);
    file_unmap(&file);
    return offset;
}

#ifdef __x86_64__
TEST(unwinds_from_a_call_through_null)
{
    struct target *target = open_core();
    struct native_stack before;
    assert_works(target_unwind(target, target_thread(target, 0), &before));
    target_destroy(target);

    /* As if the second frame had called address 0 instead of the first. */
    uint64_t registers = offset_of_note(NT_PRSTATUS) + sizeof(struct core_thread_status);
    assert_true(file_write_at(descriptor, &(address_t){0}, 8, registers + 16 * sizeof(address_t)));
    assert_true(file_write_at(descriptor, &(address_t){before.frames[1].sp - 8}, 8,
                              registers + 19 * sizeof(address_t)));
    target = open_core();
    struct native_stack after;
    assert_works(target_unwind(target, target_thread(target, 0), &after));
    assert_int_equal(after.count, before.count);
    assert_int_equal(after.frames[0].pc, 0);
    assert_memory_equal(after.frames + 1, before.frames + 1,
                        (after.count - 1) * sizeof *after.frames);
    free(before.frames);
    free(after.frames);
    target_destroy(target);
}
#endif

TEST(finds_modules_without_their_note)
{
    struct target *whole = open_core();
    assert_true(file_write_at(descriptor, "NONE", 4, offset_of_note(NT_FILE) - 8));
    struct target *target = open_core();
    assert_null(target_region_at(target, (uintptr_t)getpagesize)->path);
    assert_int_equal(target_module_count(target), target_module_count(whole));
    for (size_t index = 0; index < target_module_count(whole); index++) {
        address_t start = module_start(target_module(whole, index));
        assert_int_equal(module_start(target_module_at(target, start)), start);
    }
    target_destroy(target);
    target_destroy(whole);
}

static void use_everything(struct target *target)
{
    struct regions regions = target_regions(target);
    for (size_t index = 0; index < regions.count; index++) {
        const struct region *region = &regions.items[index];
        assert_true(region->start < region->end && (!index || region[-1].end <= region->start));
        struct window window;
        if (target_window(target, region->start, region->saved, &window) && region->saved)
            (void)*(const volatile uint8_t *)&window.bytes[window.size - 1];
    }
    address_t address = 0;
    for (size_t index = 0; index < target_module_count(target); index++)
        module_find_export(target_module(target, index), "environ", &address);
    struct native_stack stack = {0};
    if (target_thread_count(target) && target_unwind(target, target_thread(target, 0), &stack))
        free(stack.frames);
}

TEST(survives_damaged_headers_and_notes)
{
    unsigned seed = 1;
    unsigned opened = 0;
    /* All but the bulk of the symbol tables, which lie between the two. */
    uint64_t headers_size = segments->p_offset + 64;
    uint64_t core_notes = offset_of_note(NT_PRPSINFO) - 20;
    uint64_t word_count = (headers_size + segments->p_offset + segments->p_filesz - core_notes) / 4;
    for (int round = 0; round < 600; round++) {
        /* The first rounds go through the ELF header, which chance alone may miss. */
        uint64_t offset = round < 16 ? round * 4U : (uint64_t)rand_r(&seed) % word_count * 4;
        offset += offset < headers_size ? 0 : core_notes - headers_size;
        uint64_t saved = 0;
        read_at(&saved, sizeof saved, offset);
        uint64_t choices[] = {0, UINT64_MAX, saved + 1, saved ^ UINT64_C(1) << rand_r(&seed) % 64};
        assert_true(file_write_at(descriptor, &choices[round % 4], sizeof saved, offset));
        struct target *target = target_open_core(path, NULL);
        if (target)
            use_everything(target);
        opened += target != NULL;
        target_destroy(target);
        assert_true(file_write_at(descriptor, &saved, sizeof saved, offset));
    }
    assert_in_range(opened, 500, 599);
}

#define ON_A_SNAPSHOT(test) cmocka_unit_test_setup_teardown(test, take_snapshot, remove_snapshot)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_SNAPSHOT(segments_in_any_order_and_place),
        ON_A_SNAPSHOT(only_constants_come_from_the_binary),
        ON_A_SNAPSHOT(cut_in_the_middle_of_a_page),
#ifdef __x86_64__
        ON_A_SNAPSHOT(unwinds_from_a_call_through_null),
#endif
        ON_A_SNAPSHOT(finds_modules_without_their_note),
        ON_A_SNAPSHOT(survives_damaged_headers_and_notes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
