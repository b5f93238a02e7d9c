/* An input is a core file, or else its notes alone, where ASan sees a read past their end. */
#include "fuzz.h"
#include "target/internal.h"
#include "target/modules/module.h"
#include "target/regions.h"
#include "target/threads.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* So that the paths in an input lead only to the files that are meant for it. */
static const struct target_options options = {.sysroot = "sysroot"};

static void read_regions(struct target *target)
{
    struct regions regions = target_regions(target);
    for (size_t index = 0; index < regions.count; index++) {
        const struct region *region = &regions.items[index];
        uint8_t bytes[16];
        require(region->start < region->end && (!index || region[-1].end <= region->start));
        require(target_region_at(target, region->end - 1) == region);
        require(target_read(target, region->start, bytes, 1) || !region->saved);
        (void)!target_read(target, region->start + region->saved - 1, bytes, sizeof bytes);
    }
}

static void read_modules(struct target *target)
{
    for (size_t index = 0; index < target_module_count(target); index++) {
        struct module *module = target_module(target, index);
        address_t address = 0;
        struct symbol symbol;
        require(module_path(module));
        if (module_find_export(module, "malloc", &address))
            target_symbol_at(target, address, &symbol);
    }
}

static void read_threads(struct target *target)
{
    for (size_t index = 0; index < target_thread_count(target); index++) {
        const struct native_thread *thread = target_thread(target, index);
        struct native_stack stack = {0};
        target_find_pthread(target, thread->thread_pointer);
        if (target_unwind(target, thread, &stack))
            free(stack.frames);
    }
}

static void fuzz_core(const uint8_t *bytes, size_t size)
{
    CLEANUP(close_descriptor) int descriptor = memfd_create("core", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    require(file_write_at(descriptor, bytes, size, 0));
    struct target *target = target_open_core(path, &options);
    if (!target)
        return;
    read_regions(target);
    read_modules(target);
    read_threads(target);
    target_destroy(target);
}

static void fuzz_notes(const uint8_t *bytes, size_t size, unsigned machine)
{
    struct target *target = target_create(TARGET_CORE, &options);
    require(target);
    target->machine = machine;
    require(core_read_notes(target, (struct mapped_file){bytes, size}));
    target_auxiliary_value(target, AT_ENTRY);
    target_destroy(target);
}

void fuzz(const uint8_t *bytes, size_t size)
{
    if (file_starts_with(&(struct mapped_file){bytes, size}, ELFMAG)) {
        fuzz_core(bytes, size);
    } else {
        fuzz_notes(bytes, size, EM_X86_64);
        fuzz_notes(bytes, size, EM_AARCH64);
    }
}
