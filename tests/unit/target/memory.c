/* Windows on a process, on its capture, on its snapshot, and through a host. */
#include "child.h"

#include "target/core/snapshot.h"
#include "target/modules/module.h"
#include "target/moment.h"
#include "target/regions.h"

#include <malloc.h>
#include <sys/auxv.h>

/* The first pages are numbered, the next are never touched, and then comes a gap. */
enum {
    NUMBERED = 1000,
    MAPPED = 1500,
};

static uint8_t *pages;
static uint8_t *secret;
static uint8_t *shared;
static volatile uint64_t counter;
static const uint64_t constant = 0xc0457a47;
static const uint64_t *const relocated[] = {&constant};

static int map_memory(void **state)
{
    (void)state;
    shared = map_pages(1, MAP_SHARED);
    secret = map_pages(1, MAP_PRIVATE);
    pages = map_pages(MAPPED + 1, MAP_PRIVATE);
    *secret = *shared = 1;
    for (uint64_t page = 0; page < NUMBERED; page++)
        memcpy(pages + page * PAGE + 8, &page, sizeof page);
    return madvise(secret, PAGE, MADV_DONTDUMP);
}

static void open_gap(void)
{
    munmap(pages + MAPPED * PAGE, PAGE);
}

static void count(void)
{
    for (;;) {
        counter++;
        usleep(100);
    }
}

static void assert_holds_the_pages(struct target *target)
{
    for (uint64_t page = 0; page < MAPPED; page += 7)
        assert_int_equal(word_at(target, pages + page * PAGE + 8), page < NUMBERED ? page : 0);
    struct window window;
    assert_works(target_window(target, address_of(pages + 3), NUMBERED * PAGE, &window));
    assert_memory_equal(window.bytes + (address_of(pages) - window.start), pages, NUMBERED * PAGE);
    assert_int_equal(word_at(target, &constant), constant);
    assert_int_equal(word_at(target, relocated), address_of(&constant));

    address_t gap = address_of(pages + MAPPED * PAGE);
    assert_missing(target, gap - 4, 8, "nothing is mapped");
    assert_int_equal(error_last()->address, gap);
    assert_missing(target, 0, 1, "nothing is mapped");
    assert_missing(target, address_of(pages), UINT64_C(1) << 46, "");
    assert_missing(target, address_of(pages), UINT64_MAX, "end of memory");
    assert_missing(target, UINT64_MAX - 8, 8, "");
    assert_true(target_maps(target, gap - 1));
    assert_false(target_maps(target, gap));
}

TEST(process)
{
    pid_t child = child_start(open_gap, NULL);
    struct target *target = open_child(child);
    assert_holds_the_pages(target);
    assert_int_equal(target_region_at(target, getauxval(AT_RANDOM))->kind, REGION_STACK);
    assert_true(target_region_at(target, address_of(shared))->shared);
    target_destroy(target);
    child_end(child);
}

/* A debugger keeps one target over all its stops. */
TEST(forgetting_takes_no_memory)
{
    pid_t child = child_start(NULL, NULL);
    struct target *target = open_child(child);
    size_t before = mallinfo2().uordblks + mallinfo2().hblkhd;
    for (int stop = 0; stop < 300; stop++)
        target_forget(target);
    assert_true(mallinfo2().uordblks + mallinfo2().hblkhd < before + (100 << 10));
    target_destroy(target);
    child_end(child);
}

TEST(process_that_exits_while_it_is_read)
{
    pid_t child = child_start(NULL, NULL);
    struct target *target = open_child(child);
    child_end(child);
    assert_missing(target, address_of(pages), 8, "exited");
    assert_false(pause_child(target));
    assert_non_null(strstr(error_last()->message, "exited"));
    target_destroy(target);
}

TEST(capture_stands_still_while_the_process_runs_on)
{
    pid_t child = child_start(open_gap, count);
    struct target *target = open_child(child);
    assert_works(target_capture(target));
    assert_false(target_is_paused(target));
    uint64_t captured = word_at(target, &counter);

    struct target *running = open_child(child);
    while (word_at(running, &counter) == captured)
        target_forget(running);
    target_destroy(running);
    assert_int_equal(word_at(target, &counter), captured);
    assert_holds_the_pages(target);
    assert_missing(target, address_of(shared), 1, "");

    target_end_moment(target);
    assert_works(pause_child(target));
    assert_true(word_at(target, &counter) > captured);
    target_destroy(target);
    child_end(child);
}

TEST(snapshot)
{
    char path[] = "/var/tmp/obhead-snapshot-XXXXXX";
    close(mkstemp(path));
    pid_t child = child_start(open_gap, NULL);
    struct target *target = open_child(child);
    struct snapshot_summary summary;
    assert_works(target_snapshot(target, path, "layout", 6, &summary));
    assert_status_comes_to(child, "TracerPid:\t0\n");
    target_destroy(target);
    child_end(child);

    /* A root in which there is no file at all. */
    char root[] = "/tmp/obhead-root-XXXXXX";
    target = target_open_core(path, &(struct target_options){.sysroot = mkdtemp(root)});
    unlink(path);
    assert_works(target);
    assert_int_equal(target_describe(target)->pid, child);
    assert_int_equal(target_describe(target)->fatal_signal, 0);
    assert_holds_the_pages(target);
    assert_missing(target, address_of(secret), 1, "not saved");
    assert_int_equal(target_region_at(target, getauxval(AT_RANDOM))->kind, REGION_STACK);

    size_t size = 0;
    assert_memory_equal(target_attachment(target, &size), "layout", 6);
    assert_int_equal(size, 6);
    address_t found = 0;
    struct module *library = target_module_at(target, (uintptr_t)getpagesize);
    assert_works(module_find_export(library, "getpagesize", &found));
    assert_int_equal(found, (uintptr_t)getpagesize);
    target_destroy(target);
    rmdir(root);
}

/* glibc puts such guards between the stacks of threads, where the kernel has them. */
static void install_guard(void)
{
    enum {
        GUARD_INSTALL = 102 /* MADV_GUARD_INSTALL, from Linux 6.13 */
    };
    madvise(pages + 2 * PAGE, PAGE, GUARD_INSTALL);
}

TEST(copies_go_on_after_an_unreadable_page)
{
    CLEANUP(close_descriptor) int file = memfd_create("short", 0);
    assert_int_equal(write(file, "f", 1), 1);
    uint8_t *file_pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    pid_t child = child_start(install_guard, NULL);
    struct target *target = open_child(child);
    assert_works(target_capture(target));
    assert_int_equal(word_at(target, pages + 3 * PAGE + 8), 3);
    assert_int_equal(word_at(target, file_pages), 'f');
    assert_missing(target, address_of(file_pages + PAGE), 1, "cannot be read");
    target_destroy(target);
    child_end(child);
}

static size_t host_reads;
static address_t refused_page;

static bool read_for_host(void *context, address_t address, void *buffer, size_t size)
{
    host_reads++;
    return refused_page - address >= size && target_read(context, address, buffer, size);
}

TEST(host)
{
    pid_t child = child_start(open_gap, NULL);
    struct target *inferior = open_child(child);
    struct module *executable = target_module(inferior, 0);
    struct obhead_module module = {module_path(executable), NULL, module_start(executable), true};
    struct obhead_host host = {.read = read_for_host, .context = inferior};
    struct obhead_inferior described = {.modules = &module, .module_count = 1};
    struct target *target = target_open_host(&host, &described, NULL);
    assert_works(target);
    assert_holds_the_pages(target);
    assert_ptr_equal(target_module_at(target, address_of(&counter)), target_module(target, 0));
    assert_false(target_capture(target));

    size_t reads = host_reads;
    word_at(target, pages + 16);
    assert_int_equal(host_reads, reads);
    target_forget(target);
    word_at(target, pages + 16);
    assert_int_equal(host_reads, reads + 1);
    target_destroy(target);

    /* Before Linux 4.5, a thread's stack has such a name. */
    SCOPED_TEXT(maps);
    refused_page = address_of(pages + 2 * PAGE);
    text_printf(&maps, "%" PRIx64 "-%" PRIx64 " rw-p 00000000 00:00 0 [stack:7]\n",
                address_of(pages), address_of(pages + (MAPPED + 1) * PAGE));
    described.maps = text_string(&maps);
    target = target_open_host(&host, &described, NULL);
    assert_works(target && target_capture(target));
    reads = host_reads;
    assert_int_equal(word_at(target, pages + 7 * PAGE + 8), 7);
    assert_missing(target, refused_page, 1, "cannot be read");
    assert_missing(target, address_of(pages + MAPPED * PAGE), 1, "cannot be read");
    assert_int_equal(host_reads, reads);
    target_destroy(target);

    refused_page = 0;
    described.local_pid = child;
    target = target_open_host(&host, &described, NULL);
    reads = host_reads;
    assert_works(target && target_capture(target));
    assert_holds_the_pages(target);
    assert_int_equal(host_reads, reads);
    target_destroy(target);

    target_destroy(inferior);
    child_end(child);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(process),
        cmocka_unit_test(forgetting_takes_no_memory),
        cmocka_unit_test(process_that_exits_while_it_is_read),
        cmocka_unit_test(capture_stands_still_while_the_process_runs_on),
        cmocka_unit_test(snapshot),
        cmocka_unit_test(copies_go_on_after_an_unreadable_page),
        cmocka_unit_test(host),
    };
    return cmocka_run_group_tests(tests, map_memory, NULL);
}
