/* An input is a command, and words to overwrite in a real core before it runs. */
#include "debugger.h"
#include "fuzz.h"
#include "reads.h"
#include "target/internal.h"

#include <string.h>
#include <sys/mman.h>

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t max_size);

enum {
    MAX_WOUNDS = 16,
    WORD_SIZE = sizeof(uint64_t),
};

struct wound {
    uint64_t offset; /* in the core; 0 for no wound */
    uint64_t value;
};

/* A shorter input ends in zeros. */
struct input {
    uint8_t core;
    char line[255]; /* or, after "=", a path to expand as a debugger's printer does */
    struct wound wounds[MAX_WOUNDS];
};

static struct input last_run;

static struct input parse(const uint8_t *bytes, size_t size)
{
    struct input input = {0};
    memcpy(&input, bytes, min_u64(size, sizeof input));
    input.line[sizeof input.line - 1] = '\0';
    return input;
}

static uint64_t word_at(const struct target *target, uint64_t offset)
{
    uint64_t word = 0;
    if (file_range(&target->file, offset, WORD_SIZE))
        memcpy(&word, target->file.bytes + offset, WORD_SIZE);
    return word;
}

/* Leaves the wound with the value that undoes it. The mapping is private, so the file stays. */
static void exchange(struct target *target, struct wound *wound)
{
    if (!wound->offset || !file_range(&target->file, wound->offset, WORD_SIZE))
        return;
    uint64_t old = word_at(target, wound->offset);
    memcpy((uint8_t *)target->file.bytes + wound->offset, &wound->value, WORD_SIZE);
    wound->value = old;
}

void fuzz(const uint8_t *bytes, size_t size)
{
    struct input input = last_run = parse(bytes, size);
    struct debugger *debugger = debugger_on_core(input.core);
    if (!debugger)
        return;
    struct mapped_file core = debugger->target->file;
    require(mprotect((void *)core.bytes, core.size, PROT_READ | PROT_WRITE) == 0);
    for (size_t index = 0; index < MAX_WOUNDS; index++)
        exchange(debugger->target, &input.wounds[index]);
    obhead_session_forget(debugger->session);
    reads_start(core.bytes, core.size);
    if (input.line[0] == '=')
        debugger_expand(debugger, input.line + 1);
    else
        debugger_run(debugger, input.line);
    reads_stop();
    for (size_t index = MAX_WOUNDS; index--;)
        exchange(debugger->target, &input.wounds[index]);
}

static uint64_t draw(unsigned *seed, uint64_t bound)
{
    uint64_t high = rand_r(seed);
    return (high << 31 | rand_r(seed)) % bound;
}

static address_t address_of(const struct target *target, uint64_t offset)
{
    vector_for_each (extent, &target->extents) {
        uint64_t skipped = offset - (uint64_t)(extent->bytes - target->file.bytes);
        if (skipped < extent->size)
            return extent->start + skipped;
    }
    return 0;
}

static uint64_t telling_value(const struct target *target, struct choice choice, unsigned *seed)
{
    size_t offset = choice.word;
    if (choice.sibling != offset && !draw(seed, 4))
        return word_at(target, choice.sibling);
    uint64_t old = word_at(target, offset);
    uint64_t mutated = old;
    uint64_t power = UINT64_C(1) << draw(seed, 64);
    uint64_t step = draw(seed, 17) - 8;
    unsigned half = 32 * draw(seed, 2);
    reads_choose(draw(seed, UINT32_MAX), &choice);
    size_t other = choice.word;
    LLVMFuzzerMutate((uint8_t *)&mutated, WORD_SIZE, WORD_SIZE);
    const uint64_t values[] = {
        0,
        step,
        power,
        power - 1,
        -power,
        mutated,
        old + step,
        old + step * WORD_SIZE,
        old ^ power,
        (old & ~((uint64_t)UINT32_MAX << half)) | (uint64_t)(INT32_MAX + (uint32_t)step) << half,
        word_at(target, offset + step * WORD_SIZE),
        word_at(target, other),
        address_of(target, other) - draw(seed, 3) * WORD_SIZE,
        address_of(target, offset) - draw(seed, 8) * WORD_SIZE,
        address_of(target, offset) - draw(seed, 48) * WORD_SIZE,
    };
    return values[draw(seed, COUNT_OF(values))];
}

/* Keeps the command, and aims new wounds at words that it has read. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_size, unsigned seed)
{
    struct input input = parse(bytes, size);
    const struct debugger *debugger = debugger_on_core(input.core);
    if (!debugger || max_size < sizeof input)
        return size;
    if (memcmp(&input, &last_run, sizeof input) != 0)
        fuzz(bytes, size);
    /* Old wounds often end the command before it reaches the new ones. */
    if (draw(&seed, 2))
        memset(input.wounds, 0, sizeof input.wounds);
    struct choice choice;
    for (size_t left = 1 << draw(&seed, 4); left && reads_choose(draw(&seed, UINT32_MAX), &choice);
         left--)
        input.wounds[draw(&seed, MAX_WOUNDS)] =
            (struct wound){choice.word, telling_value(debugger->target, choice, &seed)};
    memcpy(bytes, &input, sizeof input);
    return sizeof input;
}
