/* Writes the notes of a snapshot: the standard notes of a core, and obhead's own. */
#include "target/core/core_format.h"
#include "target/internal.h"
#include "target/modules/module.h"
#include "target/regions.h"
#include "target/threads.h"

#include <string.h>

static void pad(struct text *notes)
{
    while (notes->length % 4 && !notes->failed)
        text_append_char(notes, '\0');
}

static void add_note(struct text *notes, const char *owner, uint32_t type, const void *bytes,
                     size_t size)
{
    Elf64_Nhdr header = {(Elf64_Word)strlen(owner) + 1, (Elf64_Word)size, type};
    text_append_bytes(notes, &header, sizeof header);
    text_append_bytes(notes, owner, header.n_namesz);
    pad(notes);
    text_append_bytes(notes, bytes, size);
    pad(notes);
}

static void add_thread(struct text *notes, unsigned machine, const struct native_thread *thread)
{
    struct {
        struct core_thread_status status;
        uint64_t registers[NATIVE_THREAD_REGISTERS + 1];
    } note;
    memset(&note, 0, sizeof note);
    size_t count = register_count(machine);
    note.status.id = thread->id;
    memcpy(note.registers, thread->registers, sizeof thread->registers);
    note.registers[count] = thread->float_size > 0;
    add_note(notes, "CORE", NT_PRSTATUS, &note,
             sizeof note.status + (count + 1) * sizeof(uint64_t));
    if (thread->float_size)
        add_note(notes, "CORE", NT_PRFPREG, thread->float_registers, thread->float_size);
    if (machine == EM_AARCH64)
        add_note(notes, "LINUX", NT_ARM_TLS, &thread->thread_pointer, sizeof(address_t));
}

static void add_activity(struct text *notes, const struct target *target,
                         const struct native_thread *thread)
{
    struct snapshot_thread note = {thread->activity, thread->call_number, 0};
    if (!target_thread_cpu(target, thread, &note.cpu_microseconds))
        note.cpu_microseconds = 0;
    add_note(notes, SNAPSHOT_OWNER, SNAPSHOT_THREAD, &note, sizeof note);
}

/* Arguments end with NUL, and a command's name with a newline. */
static void read_words(pid_t thread, const char *file, char *out, size_t size)
{
    SCOPED_TEXT(words);
    process_read_file(thread, file, &words);
    for (size_t index = 0; index + 1 < min_u64(words.length, size); index++)
        out[index] = (char)(words.bytes[index] ? words.bytes[index] : ' ');
}

static void add_process(struct text *notes, const struct target *target)
{
    struct core_process_info info = {.pid = target->own_pid};
    read_words(target->live_thread, "comm", info.name, sizeof info.name);
    read_words(target->live_thread, "cmdline", info.arguments, sizeof info.arguments);
    add_note(notes, "CORE", NT_PRPSINFO, &info, sizeof info);
    add_note(notes, "CORE", NT_AUXV, target->auxiliary_vector.bytes, target->auxiliary_vector.size);
}

static void add_files(struct text *notes, const struct target *target)
{
    struct core_file_header header = {0, SMALLEST_PAGE};
    vector_for_each (region, &target->regions)
        header.count += region->path != NULL;
    SCOPED_TEXT(note);
    text_append_bytes(&note, &header, sizeof header);
    vector_for_each (region, &target->regions) {
        struct core_file_entry entry = {region->start, region->end,
                                        region->file_offset / header.offset_unit};
        if (region->path)
            text_append_bytes(&note, &entry, sizeof entry);
    }
    vector_for_each (region, &target->regions)
        if (region->path)
            text_printf(&note, "%s%s%c", region->path, region->deleted ? " (deleted)" : "", '\0');
    notes->failed |= note.failed;
    add_note(notes, "CORE", NT_FILE, note.bytes, note.length);
}

static void add_residency(struct text *notes, const struct residency *residency)
{
    SCOPED_TEXT(note);
    text_append_bytes(&note, &residency->proportional, sizeof residency->proportional);
    vector_for_each (run, &residency->runs)
        text_append_bytes(&note, run, sizeof *run);
    notes->failed |= note.failed;
    add_note(notes, SNAPSHOT_OWNER, SNAPSHOT_RESIDENCY, note.bytes, note.length);
}

/* Saves the symbol tables, which are not in memory but name static variables and native frames. */
void snapshot_write_symbols(struct target *target, struct text *notes)
{
    enum {
        LARGEST_TABLE = 16 << 20
    };
    vector_for_each (module, &target->modules) {
        struct symbol_sections sections;
        if (!module_find_symbol_sections(*module, &sections) ||
            sections.symbols.size + sections.names.size > LARGEST_TABLE)
            continue;
        struct snapshot_symbols_header header = {sections.module_start, sections.symbols.size};
        SCOPED_TEXT(note);
        text_append_bytes(&note, &header, sizeof header);
        text_append_bytes(&note, sections.symbols.bytes, sections.symbols.size);
        text_append_bytes(&note, sections.names.bytes, sections.names.size);
        notes->failed |= note.failed;
        add_note(notes, SNAPSHOT_OWNER, SNAPSHOT_SYMBOLS, note.bytes, note.length);
    }
}

bool snapshot_write_notes(const struct target *target, struct mapped_file attachment,
                          struct text *notes)
{
    add_process(notes, target);
    vector_for_each (thread, &target->threads) {
        add_thread(notes, target->machine, thread);
        add_activity(notes, target, thread);
    }
    add_files(notes, target);
    add_note(notes, SNAPSHOT_OWNER, SNAPSHOT_TIME, &target->copied_at, sizeof target->copied_at);
    if (target->has_residency)
        add_residency(notes, &target->residency);
    if (attachment.size)
        add_note(notes, SNAPSHOT_OWNER, SNAPSHOT_ATTACHMENT, attachment.bytes, attachment.size);
    return text_check(notes);
}
