#include "target/origin.h"

#include "target/internal.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_STACK_WORDS = 1 << 20, /* execve() takes at most 6 MiB of strings and pointers to them */
    LONGEST_COMMAND_LINE = 6 << 20,
    AUXILIARY_VECTOR_REACH = 4096, /* below the bytes of AT_RANDOM */
};

/* setproctitle pads its title with NULs. */
static void drop_padding(struct text *words)
{
    size_t title_size = strlen(text_string(words)) + 1;
    if (words->length > title_size + 1 &&
        bytes_are_zero((uint8_t *)words->bytes + title_size, words->length - title_size))
        text_truncate(words, title_size);
}

void process_command_line(pid_t pid, struct command_line *line)
{
    process_read_file(pid, "cmdline", &line->words);
    if (line->words.length && line->words.bytes[line->words.length - 1])
        text_append_char(&line->words, '\0');
    drop_padding(&line->words);
}

static uint64_t word_at(struct target *target, address_t address)
{
    uint64_t word = 0;
    return target_read(target, address, &word, sizeof word) ? word : UINT64_MAX;
}

/*
 * execve() leaves on the stack argc, argv, the environment's pointers, the auxiliary vector, and
 * the bytes of AT_RANDOM, in that order. Returns the address of argc, or 0.
 */
static address_t find_argument_count(struct target *target)
{
    address_t random = target_auxiliary_value(target, AT_RANDOM);
    address_t at = random & -sizeof(uint64_t);
    while (word_at(target, at) != AT_RANDOM || word_at(target, at + sizeof at) != random) {
        at -= sizeof at;
        if (random - at > AUXILIARY_VECTOR_REACH)
            return 0;
    }
    /* An entry has a small type, where the environment ends with a pointer and NULL, or two NULLs.
     */
    while (word_at(target, at - 2 * sizeof at) - 1 < UINT8_MAX &&
           random - at < AUXILIARY_VECTOR_REACH)
        at -= 2 * sizeof at;
    for (uint64_t passed = 0; passed < MOST_STACK_WORDS; passed++) {
        at -= sizeof at;
        uint64_t word = word_at(target, at);
        if (word == UINT64_MAX)
            break;
        if (word && word < passed)
            return at;
    }
    return 0;
}

static bool append_word(struct target *target, address_t address, struct text *words)
{
    for (char byte = 1; byte; text_append_char(words, byte)) {
        if (words->failed || words->length == LONGEST_COMMAND_LINE ||
            !target_read(target, address++, &byte, 1))
            return false;
    }
    return true;
}

/* The strings lie end to end. Where they no longer do, a title has been written over them. */
static bool read_arguments(struct target *target, struct text *words)
{
    address_t counter = find_argument_count(target);
    uint64_t count = counter ? word_at(target, counter) : 0;
    address_t first = word_at(target, counter + sizeof counter);
    for (uint64_t i = 1; i <= count; i++) {
        address_t next = first + words->length;
        if (word_at(target, counter + i * sizeof counter) != next) {
            text_truncate(words, strlen(text_string(words)) + 1);
            break;
        }
        if (!append_word(target, next, words))
            return false;
    }
    drop_padding(words);
    return count;
}

/* The kernel's note has blanks in the place of NULs, and gcore's has only the first word. */
static bool agrees_with_note(const struct text *words, const char *note)
{
    for (size_t i = 0; note[i]; i++) {
        if (note[i] != (i < words->length && words->bytes[i] ? words->bytes[i] : ' '))
            return false;
    }
    return true;
}

void target_command_line(struct target *target, struct command_line *line)
{
    if (target->live_thread) {
        process_command_line(target->live_thread, line);
        return;
    }
    const char *note = target->command_line ? target->command_line : "";
    if (read_arguments(target, &line->words) && agrees_with_note(&line->words, note))
        return;
    size_t length = strlen(note);
    while (length && note[length - 1] == ' ')
        length--;
    text_truncate(&line->words, 0);
    line->is_summary = length;
    if (length)
        text_printf(&line->words, "%.*s%c", (int)length, note, '\0');
}

void command_line_free(struct command_line *line)
{
    text_free(&line->words);
}

void command_line_format(struct text *out, const struct command_line *line)
{
    const char *first = text_string(&line->words);
    for (const char *word = first; word < first + line->words.length; word += strlen(word) + 1) {
        bool is_bare = strlen(word) + 1 == line->words.length ||
                       (*word && !strpbrk(word, " \t\n!\"#$&'()*;<>?[\\]^`{|}~"));
        text_append(out, word == first ? "" : " ");
        text_append(out, is_bare ? "" : "'");
        for (const char *next = word; *next; next++) {
            if (*next == '\'' && !is_bare)
                text_append(out, "'\\''");
            else
                text_append_char(out, *next);
        }
        text_append(out, is_bare ? "" : "'");
    }
    out->failed |= line->words.failed;
}

/* systemd names a core "core.NAME.UID.BOOT_ID.PID.MICROSECONDS", and escapes the dots in NAME. */
static time_t time_in_name(const char *path)
{
    char boot[33] = "";
    char digits[17] = "";
    bool matches = sscanf(basename(path), "core.%*[^.].%*[0-9].%32[0-9a-f].%*[0-9].%16[0-9]", boot,
                          digits) == 2 &&
                   strlen(boot) == sizeof boot - 1 && strlen(digits) == sizeof digits - 1;
    return matches ? (time_t)(strtoull(digits, NULL, 10) / 1000000) : 0;
}

/* A damaged snapshot may hold any number, and some archives set the time of every file to 0. */
static bool is_plausible(double seconds)
{
    return seconds >= 1 && seconds <= UINT32_MAX;
}

struct core_time target_core_time(const struct target *target)
{
    if (target->description.kind != TARGET_CORE)
        return (struct core_time){0};
    if (is_plausible(target->copied_at))
        return (struct core_time){TIME_FROM_SNAPSHOT, (time_t)target->copied_at};
    time_t named = time_in_name(target->description.name);
    if (named)
        return (struct core_time){TIME_FROM_FILE_NAME, named};
    if (is_plausible(target->written_at))
        return (struct core_time){TIME_FROM_FILE_TIME, (time_t)target->written_at};
    return (struct core_time){0};
}
