#include "object/proof/landmark.h"

#include "object/dict.h"

enum {
    NEAREST_REACH = 8 * WORD,
    FURTHEST_REACH = 4096,
};

void probe_free(struct probe *probe)
{
    vector_free(&probe->marks);
}

uint64_t peek_word(struct python *python, address_t address)
{
    uint64_t word = 0;
    return read_word(python, address, &word) ? word : 0;
}

uint64_t peek_field(struct python *python, address_t base, struct field field)
{
    uint64_t value = 0;
    return base && read_field(python, base, field, &value) ? value : 0;
}

bool is_exactly(struct python *python, address_t address, enum kind_id kind)
{
    struct object object;
    return address && address % WORD == 0 && object_open(python, address, &object) &&
           object.type->kind_id == kind && object.type->kind_type == object.type;
}

address_t peek_item(struct python *python, address_t dict, const char *key)
{
    struct dict_entry entry;
    return is_exactly(python, dict, KIND_DICT) && dict_find(python, dict, key, &entry) ? entry.value
                                                                                       : 0;
}

static address_t peek_link(struct python *python, address_t address)
{
    return peek_word(python, address) & ~(address_t)GC_LINK_FLAGS;
}

bool is_circular_list(struct python *python, address_t head)
{
    address_t first = peek_link(python, head);
    address_t last = peek_link(python, head + WORD);
    return first && last && peek_link(python, first + WORD) == head &&
           peek_link(python, last) == head;
}

/* The shifts that keep a member in order with the marks around it. */
struct shift_range {
    int64_t likeliest;
    int64_t least;
    int64_t most;
};

struct matches {
    unsigned count;
    int32_t shift;
    bool is_uncertain; /* an address could not be tested, so the match may be a false one */
};

static void try_shift(const struct probe *probe, const struct landmark *landmark,
                      struct shift_range range, int64_t shift, struct matches *matches)
{
    if (shift < range.least || shift > range.most)
        return;
    bool is_truncated = target_describe(probe->python->target)->truncated;
    if (is_truncated)
        error_set(ERROR_NONE, 0, "no failure");
    if (landmark->holds(probe, probe->address + landmark->field.offset + (uint64_t)shift)) {
        matches->count++;
        matches->shift = (int32_t)shift;
    } else if (is_truncated && read_was_unsaved(probe->python)) {
        matches->is_uncertain = true;
    }
}

/* Searches outwards from the likeliest shift, until there is one match or too many. */
static bool search(const struct probe *probe, const struct landmark *landmark,
                   struct shift_range range, int32_t *shift)
{
    struct matches matches = {0};
    int64_t distance = WORD;
    try_shift(probe, landmark, range, range.likeliest, &matches);
    for (int64_t reach = NEAREST_REACH; !matches.count && reach <= FURTHEST_REACH; reach *= 8) {
        for (; distance <= reach; distance += WORD) {
            try_shift(probe, landmark, range, range.likeliest - distance, &matches);
            try_shift(probe, landmark, range, range.likeliest + distance, &matches);
        }
    }
    *shift = matches.shift;
    return matches.count == 1 && !matches.is_uncertain;
}

static bool find_landmark(struct probe *probe, const struct landmark *landmark)
{
    struct field field = landmark->field;
    struct mark mark = {.offset = field.offset,
                        .size = field.size * (uint32_t)max_u64(field.count, 1)};
    const struct mark *after = NULL;
    const struct mark *before = marks_around(&probe->marks, mark.offset, &after);
    if (!field.present || mark.offset < before->offset + before->size)
        return true;

    struct shift_range range = {
        .likeliest = before->shift,
        .least = (int64_t)before->offset + before->size + before->shift - mark.offset,
        .most = after ? (int64_t)after->offset + after->shift - mark.offset - WORD : INT32_MAX,
    };
    if (search(probe, landmark, range, &mark.shift))
        return marks_add(&probe->marks, mark);

    mark.shift = before->shift;
    mark.is_refuted =
        landmark->may_hold && !landmark->may_hold(probe, probe->address + mark.offset + mark.shift);
    return !mark.is_refuted || marks_add(&probe->marks, mark);
}

bool probe_find(struct probe *probe, const struct landmark *landmarks, size_t count)
{
    for (size_t i = 0; probe->address && i < count; i++) {
        if (!find_landmark(probe, &landmarks[i]))
            return false;
    }
    return true;
}

static bool holds_object(const void *context, uint32_t offset)
{
    const struct probe *probe = context;
    struct object object;
    address_t word = 0;
    return probe->address && (!probe->size || offset < probe->size) &&
           read_word(probe->python, probe->address + offset, &word) &&
           (!word || object_open(probe->python, word, &object));
}

bool probe_relocate(const struct probe *probe, const struct shape *shape)
{
    return layout_relocate(probe->python->layout, shape->declaration, &probe->marks,
                           (struct tail_check){holds_object, probe});
}
