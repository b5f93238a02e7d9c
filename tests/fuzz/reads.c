#include "reads.h"

#include "fuzz.h"

enum {
    READER_BITS = 12,
    READER_COUNT = 1 << READER_BITS,
    KEPT_FOR_EACH = 8,
};

/* One load instruction, at one depth of the stack. Threads may race here, and lose a read. */
struct reader {
    uint32_t count;
    uint32_t offsets[KEPT_FOR_EACH];
};

static struct reader readers[READER_COUNT];
static uintptr_t watched_start;
static size_t watched_size;

UNTRACED void reads_start(const uint8_t *core, size_t size)
{
    for (size_t index = 0; index < READER_COUNT; index++)
        readers[index].count = 0;
    watched_start = (uintptr_t)core;
    watched_size = size;
}

void reads_stop(void)
{
    watched_size = 0;
}

UNTRACED static uint64_t scramble(uint64_t number)
{
    return number * UINT64_C(0x9e3779b97f4a7c15);
}

/* Each of a reader's words is as likely to be kept as any other. */
UNTRACED static void note_read(uint32_t offset, uintptr_t place)
{
    struct reader *reader = &readers[scramble(place) >> (64 - READER_BITS)];
    uint32_t seen = reader->count++;
    uint64_t index = seen < KEPT_FOR_EACH ? seen : (scramble(seen) >> 32) * seen >> 32;
    if (index < KEPT_FOR_EACH)
        reader->offsets[index] = offset & -(uint32_t)sizeof(uint64_t);
}

/* Clang calls these before every load. */
#define TRACE_LOADS(name)                                                       \
    void name(const void *address);                                             \
    UNTRACED void name(const void *address)                                     \
    {                                                                           \
        uintptr_t offset = (uintptr_t)address - watched_start;                  \
        if (offset < watched_size)                                              \
            note_read(offset, (uintptr_t)__builtin_return_address(0) ^          \
                                  (uintptr_t)__builtin_frame_address(0) << 24); \
    }

TRACE_LOADS(__sanitizer_cov_load1)
TRACE_LOADS(__sanitizer_cov_load2)
TRACE_LOADS(__sanitizer_cov_load4)
TRACE_LOADS(__sanitizer_cov_load8)
TRACE_LOADS(__sanitizer_cov_load16)

UNTRACED bool reads_choose(uint64_t random, struct choice *choice)
{
    uint16_t active[READER_COUNT];
    size_t count = 0;
    for (size_t index = 0; index < READER_COUNT; index++)
        if (readers[index].count)
            active[count++] = index;
    if (!count)
        return false;
    const struct reader *reader = &readers[active[random % count]];
    size_t kept = min_u64(reader->count, KEPT_FOR_EACH);
    random /= count;
    *choice =
        (struct choice){reader->offsets[random % kept], reader->offsets[random / kept % kept]};
    return true;
}
