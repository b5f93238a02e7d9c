#include "heap/waste/savings.h"

/* A class's address is aligned, which leaves room for the kind. */
static uint64_t key_of(enum waste_kind kind, address_t class)
{
    return class + kind;
}

void savings_free(struct savings *savings)
{
    for (size_t worker = 0; worker < MAX_WORKERS; worker++) {
        struct address_map *map = &savings->workers[worker].by_key;
        for (size_t i = 0; i < map->capacity; i++) {
            struct saving *saving = map->entries[i].value;
            if (saving)
                vector_free(&saving->sample);
            free(saving);
        }
        address_map_free(map);
    }
}

struct saving *savings_get(struct savings *savings, const struct worker *worker,
                           enum waste_kind kind, address_t class)
{
    struct address_map *map = &savings->workers[worker->index].by_key;
    struct saving *saving = address_map_get(map, key_of(kind, class));
    if (saving || !(saving = allocate_zeroed(sizeof *saving)))
        return saving;
    *saving = (struct saving){.kind = kind, .class = class};
    if (address_map_put(map, key_of(kind, class), saving))
        return saving;
    free(saving);
    return NULL;
}

static int compare_priorities(const void *left, const void *right)
{
    const struct sampled_object *first = left;
    const struct sampled_object *second = right;
    if (first->priority != second->priority)
        return first->priority < second->priority ? 1 : -1;
    return compare_u64(first->id, second->id);
}

static void trim_sample(struct saving *saving)
{
    vector_sort(&saving->sample, compare_priorities);
    if (saving->sample.count <= SAMPLE_SIZE)
        return;
    if (saving->sample.items[SAMPLE_SIZE].priority > saving->threshold)
        saving->threshold = saving->sample.items[SAMPLE_SIZE].priority;
    saving->sample.count = SAMPLE_SIZE;
}

/* The fraction is a hash of the id, so that the sample does not depend on the workers' timing. */
bool saving_add(struct saving *saving, object_id id, uint64_t bytes)
{
    double fraction = (double)((hash_mix(hash_mix(0, id), 0) >> 32) + 1) / (double)UINT32_MAX;
    saving->count++;
    saving->bytes += bytes;
    if ((double)bytes <= saving->threshold * fraction)
        return true;
    if (saving->sample.count == 2 * SAMPLE_SIZE)
        trim_sample(saving);
    return vector_push(&saving->sample,
                       (struct sampled_object){(double)bytes / fraction, bytes, id});
}

void saving_note_value(struct saving *saving, struct repeated_value value)
{
    for (struct repeated_value *kept = saving->values; kept < saving->values + MAX_REPEATED_VALUES;
         kept++) {
        if (value.bytes > kept->bytes || (value.bytes == kept->bytes && value.id < kept->id)) {
            struct repeated_value displaced = *kept;
            *kept = value;
            value = displaced;
        }
    }
}

static bool add_part(struct saving *sum, const struct saving *part)
{
    sum->count += part->count;
    sum->bytes += part->bytes;
    if (part->threshold > sum->threshold)
        sum->threshold = part->threshold;
    for (size_t i = 0; i < MAX_REPEATED_VALUES; i++)
        saving_note_value(sum, part->values[i]);
    vector_for_each (object, &part->sample) {
        if (!vector_push(&sum->sample, *object))
            return false;
    }
    trim_sample(sum);
    return true;
}

bool savings_merge(const struct savings *savings, saving_list *merged)
{
    CLEANUP(address_map_free) struct address_map sums = {0};
    size_t most = 0;
    for (size_t worker = 0; worker < MAX_WORKERS; worker++)
        most += savings->workers[worker].by_key.count;
    if (!vector_reserve(merged, most))
        return false;
    for (size_t worker = 0; worker < MAX_WORKERS; worker++) {
        const struct address_map *map = &savings->workers[worker].by_key;
        for (size_t i = 0; i < map->capacity; i++) {
            const struct saving *part = map->entries[i].value;
            if (!part)
                continue;
            struct saving *sum = address_map_get(&sums, map->entries[i].key);
            if (!sum) {
                sum = &merged->items[merged->count++];
                *sum = (struct saving){.kind = part->kind, .class = part->class};
            }
            if (!address_map_put(&sums, map->entries[i].key, sum) || !add_part(sum, part))
                return false;
        }
    }
    return true;
}

void saving_list_free(saving_list *list)
{
    vector_for_each (saving, list)
        vector_free(&saving->sample);
    vector_free(list);
}
