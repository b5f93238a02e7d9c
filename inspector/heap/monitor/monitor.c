#include "heap/monitor/monitor.h"

#include "base/hash.h"

enum {
    SMALLEST_SHARED_PART = 10,

    /* A program may make classes, and keys that name holders, without end. */
    MAX_SERIES = 1 << 15,
    ROUNDS_UNTIL_FORGOTTEN = 32, /* without a reading */
};

struct matcher {
    struct monitor *monitor;
    uint64_t round;
    struct address_map by_name;
    struct address_map by_object;
};

static void matcher_free(struct matcher *matcher)
{
    address_map_free(&matcher->by_name);
    address_map_free(&matcher->by_object);
}

static uint64_t hash_name(const struct reading *reading)
{
    return hash_string(reading->kind, reading->name);
}

static bool is_about_holder(const struct reading *reading)
{
    return reading->kind == READING_HOLDER || reading->kind == READING_SHARED;
}

static void series_destroy(struct series *series)
{
    free((char *)series->latest.name);
    free(series);
}

/* Classes of one name are added up. */
static bool update(struct matcher *matcher, struct series *series, struct reading reading)
{
    const char *name = series->latest.name;
    if (series->last_round == matcher->round) {
        reading.bytes += series->latest.bytes;
        reading.count += series->latest.count;
    }
    if (!name || strcmp(name, reading.name) != 0) {
        if (!(name = strdup(reading.name)))
            return fail_no_memory();
        free((char *)series->latest.name);
    }
    series->latest = reading;
    series->latest.name = name;
    series->last_round = matcher->round;
    return true;
}

static struct series *find_by_name(const struct matcher *matcher, const struct reading *reading)
{
    struct series *series = address_map_get(&matcher->by_name, hash_name(reading));
    return series && series->latest.kind == reading->kind &&
                   strcmp(series->latest.name, reading->name) == 0
               ? series
               : NULL;
}

/* The shortest path to a holder changes with the frames and with the order of a list. */
static struct series *find_renamed(const struct matcher *matcher, const struct reading *reading)
{
    struct series *series = address_map_get(&matcher->by_object, reading->object);
    return reading->object && series && series->last_round != matcher->round &&
                   series->latest.type == reading->type
               ? series
               : NULL;
}

/* A new holder may have been as large before, within another, so its past is not known. */
static bool add_series(struct matcher *matcher, const struct reading *reading)
{
    struct monitor *monitor = matcher->monitor;
    if (monitor->series.count == MAX_SERIES)
        return true;
    struct series *series = allocate_zeroed(sizeof *series);
    if (!series)
        return false;
    if (!is_about_holder(reading))
        series->history = monitor->zeros;
    if (update(matcher, series, *reading) && vector_push(&monitor->series, series))
        return address_map_put(&matcher->by_name, hash_name(reading), series);
    series_destroy(series);
    return false;
}

static bool match(struct matcher *matcher, const struct readings *readings)
{
    CLEANUP(vector_free) VECTOR(const struct reading *) unmatched = {0};
    vector_for_each (each, &matcher->monitor->series) {
        if (!address_map_put(&matcher->by_name, hash_name(&(*each)->latest), *each) ||
            !address_map_put(&matcher->by_object, (*each)->latest.object, *each))
            return false;
    }
    vector_for_each (reading, &readings->all) {
        struct series *series = find_by_name(matcher, reading);
        if (series ? !update(matcher, series, *reading) : !vector_push(&unmatched, reading))
            return false;
    }
    vector_for_each (each, &unmatched) {
        struct series *series = find_by_name(matcher, *each);
        series = series ? series : find_renamed(matcher, *each);
        if (series ? !update(matcher, series, **each) : !add_series(matcher, *each))
            return false;
    }
    return true;
}

bool monitor_add_round(struct monitor *monitor, const struct readings *readings,
                       uint64_t microseconds)
{
    uint64_t round = monitor_rounds(monitor) + 1;
    CLEANUP(matcher_free) struct matcher matcher = {.monitor = monitor, .round = round};
    if (round == 1)
        monitor->start = microseconds;
    if (!match(&matcher, readings))
        return false;
    double seconds = (double)(microseconds - monitor->start) / 1e6;
    size_t kept = 0;
    vector_for_each (each, &monitor->series) {
        struct series *series = *each;
        if (round - series->last_round > ROUNDS_UNTIL_FORGOTTEN) {
            series_destroy(series);
            continue;
        }
        struct sample sample = {seconds, series->latest.bytes, series->latest.count};
        if (series->last_round != round)
            sample = (struct sample){seconds,
                                     .bytes = readings_measure_holder(readings, &series->latest)};
        history_add(&series->history, sample);
        monitor->series.items[kept++] = series;
    }
    monitor->series.count = kept;
    history_add(&monitor->zeros, (struct sample){.seconds = seconds});
    return true;
}

void monitor_free(struct monitor *monitor)
{
    vector_for_each (series, &monitor->series)
        series_destroy(*series);
    vector_free(&monitor->series);
    *monitor = (struct monitor){0};
}

static double weigh(const struct history *history, struct trend trend)
{
    if (trend.kind == TREND_STEADY)
        return trend.bytes_per_round;
    return (double)(trend.kind == TREND_ROSE ? history->last.bytes - history->first.bytes
                                             : history->most_bytes - history->least_bytes);
}

static int compare_weights(const void *left, const void *right)
{
    const struct series_trend *first = left;
    const struct series_trend *second = right;
    if (first->weight != second->weight)
        return first->weight < second->weight ? 1 : -1;
    return strcmp(first->series->latest.name, second->series->latest.name);
}

/* When a heap has grown severalfold, its smallest holders start to count as shared memory. */
static void drop_slight_sharing(trend_list *trends)
{
    size_t kept = 0;
    double least = trends->count ? trends->items[0].weight / SMALLEST_SHARED_PART : 0;
    vector_for_each (each, trends) {
        if (each->series->latest.kind != READING_SHARED || each->weight >= least)
            trends->items[kept++] = *each;
    }
    trends->count = kept;
}

bool monitor_list(const struct monitor *monitor, enum trend_kind kind, trend_list *trends)
{
    vector_for_each (each, &monitor->series) {
        const struct series *series = *each;
        struct trend trend = history_trend(&series->history);
        /* The growth of a holder that is no longer listed is that of a part or a whole that is. */
        bool is_repeated =
            kind != TREND_FLUCTUATING && series->last_round != monitor_rounds(monitor);
        if (trend.kind == kind && !is_repeated &&
            !vector_push(trends,
                         (struct series_trend){series, trend, weigh(&series->history, trend)}))
            return false;
    }
    vector_sort(trends, compare_weights);
    drop_slight_sharing(trends);
    return true;
}
