#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>

static char folder[] = "/tmp/obhead-files-XXXXXX";

static int write_file(const char *path, const char *content)
{
    CLEANUP(close_descriptor) int descriptor = creat(path, 0600);
    return !file_write_at(descriptor, content, strlen(content), 0);
}

static int make_tree(void **state)
{
    (void)state;
    return !mkdtemp(folder) || chdir(folder) || mkdir("root", 0700) || mkdir("root/lib", 0700) ||
           write_file("file", "outside") || write_file("root/file", "inside") ||
           symlink("/file", "root/lib/absolute") || symlink("../../../file", "root/lib/climbing") ||
           symlink("/lib", "root/lib64") || symlink("loop", "root/loop") ||
           symlink(folder, "root/way out") || mkfifo("root/fifo", 0600);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_tree(void **state)
{
    (void)state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void assert_refused(const char *root, const char *path, int error_number)
{
    assert_int_equal(file_open(root, path), -1);
    assert_int_equal(errno, error_number);
}

TEST(every_path_stays_in_its_root)
{
    const char *paths[] = {
        "/file",         "file",          "../file",         "/lib/../../file",
        "/lib/absolute", "/lib/climbing", "/lib64/climbing", "//./lib64/../file"};
    for (size_t index = 0; index < COUNT_OF(paths); index++) {
        char content[16] = {0};
        CLEANUP(close_descriptor) int descriptor = file_open("root", paths[index]);
        assert_true(read(descriptor, content, sizeof content - 1) > 0);
        assert_string_equal(content, "inside");
    }
    assert_refused("root", "/way out/file", ENOENT);
    assert_refused("root", "/loop", ELOOP);
    assert_refused("root", "/lib64", EISDIR);
}

TEST(only_regular_files_are_opened)
{
    assert_refused("root", "/fifo", ENODEV);
    assert_refused(NULL, "root/fifo", ENODEV);
    assert_refused(NULL, "/dev/null", ENODEV);
    assert_refused(NULL, "/proc/self/status", ENODEV);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_path_stays_in_its_root),
        cmocka_unit_test(only_regular_files_are_opened),
    };
    return cmocka_run_group_tests(tests, make_tree, remove_tree);
}
