/* Reads threads, signals and mapped files from a core's notes. Damaged notes are skipped. */
#include "target/core/core_format.h"
#include "target/fault.h"
#include "target/internal.h"
#include "target/modules/module.h"
#include "target/regions.h"
#include "target/threads.h"

#include <signal.h>
#include <string.h>

static bool note_starts_with(const struct note *note, void *start, size_t size)
{
    return note->size >= size && memcpy(start, note->bytes, size);
}

/* gcore records whatever signal last stopped the thread. */
static bool dumps_core(int signal)
{
    static const int signals[] = {SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,
                                  SIGFPE,  SIGSEGV, SIGXCPU, SIGXFSZ, SIGSYS};
    for (size_t index = 0; index < COUNT_OF(signals); index++)
        if (signals[index] == signal)
            return true;
    return false;
}

static bool read_thread(struct target *target, const struct note *note)
{
    struct core_thread_status status;
    if (note->size < sizeof status + register_count(target->machine) * sizeof(uint64_t))
        return true;
    memcpy(&status, note->bytes, sizeof status);
    struct native_thread thread = {.id = status.id, .outer_id = status.id};
    thread_set_registers(&thread, target->machine, note->bytes + sizeof status);
    thread.saved_cpu_time = (status.user_time.seconds + status.system_time.seconds) * 1000000 +
                            status.user_time.microseconds + status.system_time.microseconds;
    if (!target->threads.count && dumps_core(status.signal)) {
        target->description.fatal_signal = status.signal;
        thread.took_fatal_signal = true;
        /* NT_SIGINFO will tell, but an emulator's core has none. */
        thread.crashed = status.signal != SIGABRT && signal_is_crash(status.signal, SI_KERNEL);
    }
    return vector_push(&target->threads, thread);
}

static bool read_process_info(struct target *target, const struct note *note)
{
    struct core_process_info info;
    if (!note_starts_with(note, &info, sizeof info))
        return true;
    target->description.pid = info.pid;
    target->command_line = arena_copy(&target->arena, info.arguments, sizeof info.arguments);
    return target->command_line != NULL;
}

static void read_signal_info(struct target *target, const struct note *note)
{
    struct core_signal_info info;
    if (target->threads.count != 1 || !note_starts_with(note, &info, sizeof info) ||
        info.signal != target->description.fatal_signal)
        return;
    target->threads.items[0].crashed = signal_is_crash(info.signal, info.code);
    target->description.has_fault_address = signal_has_address(info.signal, info.code);
    target->description.fault_address = info.address;
}

/* Adds each mapped file as a region with no saved bytes. The segments are merged in later. */
static bool read_files(struct target *target, const struct note *note)
{
    struct core_file_header header;
    struct core_file_entry entry;
    if (!note_starts_with(note, &header, sizeof header) ||
        header.count > (note->size - sizeof header) / sizeof entry)
        return true;
    size_t skipped = sizeof header + header.count * sizeof entry;
    size_t size = note->size - skipped;
    char *paths = arena_copy(&target->arena, note->bytes + skipped, size);
    if (!paths)
        return false;

    /* Only gcore counts in bytes, and a trap that it records was a breakpoint. */
    target->is_kernel_core &= header.offset_unit != 1;
    if (header.offset_unit == 1 && target->description.fatal_signal == SIGTRAP) {
        target->description.fatal_signal = 0;
        target->threads.items[0].took_fatal_signal = false;
    }
    for (size_t index = 0, at = 0; index < header.count && at < size; index++) {
        memcpy(&entry, note->bytes + sizeof header + index * sizeof entry, sizeof entry);
        struct region region = {entry.start, entry.end,
                                .file_offset = entry.offset * header.offset_unit, .readable = true};
        char *path = paths + at;
        at += strlen(path) + 1;
        region_set_path(&region, path);
        if (region.start < region.end && !vector_push(&target->regions, region))
            return false;
    }
    return true;
}

static bool read_core_note(struct target *target, const struct note *note)
{
    switch (note->type) {
    case NT_PRSTATUS:
        return read_thread(target, note);
    case NT_PRPSINFO:
        return read_process_info(target, note);
    case NT_FILE:
        return read_files(target, note);
    case NT_SIGINFO:
        read_signal_info(target, note);
        return true;
    case NT_AUXV:
        target->auxiliary_vector =
            (struct mapped_file){note->bytes, min_u64(note->size, SMALLEST_PAGE)};
        return true;
    default:
        return true;
    }
}

static bool read_residency(struct target *target, const struct note *note)
{
    struct residency *residency = &target->residency;
    if (target->has_residency ||
        !note_starts_with(note, &residency->proportional, sizeof residency->proportional))
        return true;
    residency->runs.count = 0;
    struct page_run run = {0};
    for (size_t at = sizeof residency->proportional; note->size - at >= sizeof run;
         at += sizeof run) {
        address_t last_end = run.end;
        memcpy(&run, note->bytes + at, sizeof run);
        if (run.start < last_end || run.end <= run.start || run.use == PAGES_ABSENT ||
            run.use >= PAGE_USE_COUNT)
            return true;
        if (!vector_push(&residency->runs, run))
            return false;
    }
    target->has_residency = true;
    return true;
}

static void read_activity(struct target *target, const struct note *note)
{
    struct snapshot_thread saved;
    if (!target->threads.count || !note_starts_with(note, &saved, sizeof saved) ||
        saved.activity > NATIVE_IN_KERNEL)
        return;
    struct native_thread *thread = &target->threads.items[target->threads.count - 1];
    thread->activity = (enum native_activity)saved.activity;
    thread->call_number = saved.call_number;
    thread->saved_cpu_time = saved.cpu_microseconds;
}

static bool read_snapshot_note(struct target *target, const struct note *note)
{
    struct snapshot_symbols_header header;
    target->is_kernel_core = false;
    if (note->type == SNAPSHOT_RESIDENCY)
        return read_residency(target, note);
    if (note->type == SNAPSHOT_TIME)
        note_starts_with(note, &target->copied_at, sizeof target->copied_at);
    if (note->type == SNAPSHOT_ATTACHMENT)
        target->attachment = (struct mapped_file){note->bytes, note->size};
    if (note->type == SNAPSHOT_THREAD)
        read_activity(target, note);
    if (note->type != SNAPSHOT_SYMBOLS || !note_starts_with(note, &header, sizeof header) ||
        header.symbols_size > note->size - sizeof header)
        return true;
    size_t names = sizeof header + header.symbols_size;
    struct symbol_sections sections = {header.module_start,
                                       {note->bytes + sizeof header, header.symbols_size},
                                       {note->bytes + names, note->size - names}};
    return vector_push(&target->carried_symbols, sections);
}

bool core_read_notes(struct target *target, struct mapped_file notes)
{
    for (struct note note; elf_next_note(&notes, 4, &note);) {
        if (strcmp(note.owner, "CORE") == 0 && !read_core_note(target, &note))
            return false;
        if (strcmp(note.owner, "LINUX") == 0 && note.type == NT_ARM_TLS && target->threads.count)
            note_starts_with(&note,
                             &target->threads.items[target->threads.count - 1].thread_pointer,
                             sizeof(address_t));
        if (strcmp(note.owner, SNAPSHOT_OWNER) == 0 && !read_snapshot_note(target, &note))
            return false;
    }
    return true;
}
