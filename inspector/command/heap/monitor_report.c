#include "command/heap/monitor_report.h"

#include "report/units.h"

static const struct column steady_columns[] = {
    {"BYTES", "{_bytes_rate:+}/{_unit}", COLUMN_RIGHT, STYLE_PLAIN},
    {"COUNT", "{_count_rate?{_count_rate:+}/{_unit}}", COLUMN_RIGHT | COLUMN_OPTIONAL, STYLE_PLAIN},
    {"NOW", "bytes", COLUMN_RIGHT, STYLE_FAINT},
    {"KIND", "{kind}{inferred? (inferred)}", 0, STYLE_FAINT},
    {"NAME", "name", COLUMN_SHRINKS | COLUMN_PASTED, STYLE_NAME},
    {0},
};

static const struct column rose_columns[] = {
    {"GROWTH", "{growth:+}", COLUMN_RIGHT, STYLE_PLAIN},
    {"NOW", "bytes", COLUMN_RIGHT, STYLE_FAINT},
    {"KIND", "{kind}{inferred? (inferred)}", 0, STYLE_FAINT},
    {"NAME", "name", COLUMN_SHRINKS | COLUMN_PASTED, STYLE_NAME},
    {0},
};

static const struct column fluctuating_columns[] = {
    {"LEAST", "least_bytes", COLUMN_RIGHT, STYLE_PLAIN},
    {"MOST", "most_bytes", COLUMN_RIGHT, STYLE_PLAIN},
    {"KIND", "{kind}{inferred? (inferred)}", 0, STYLE_FAINT},
    {"NAME", "name", COLUMN_SHRINKS | COLUMN_PASTED, STYLE_NAME},
    {0},
};

static const struct trend_table {
    enum trend_kind kind;
    const char *key;
    const char *heading;
    const struct column *columns;
} tables[] = {
    {TREND_STEADY, "growing", "Growing steadily", steady_columns},
    {TREND_ROSE, "grown", "{judged?Grew, but not steadily|Grew}", rose_columns},
    {TREND_FLUCTUATING, "fluctuating", "Going up and down", fluctuating_columns},
};

static const char *const kind_names[] = {
    [READING_PROCESS] = "process", [READING_REGION] = "region", [READING_HOLDER] = "holder",
    [READING_SHARED] = "shared",   [READING_TYPE] = "type",     [READING_NATIVE] = "native",
};

static int64_t nearest_integer(double real)
{
    return (int64_t)(real + (real < 0 ? -0.5 : 0.5));
}

/* Text has a rate by the minute, or by the hour where the rounds lie far apart. */
static void add_rates(struct report *report, const struct series_trend *found, bool is_by_round)
{
    const struct trend *trend = &found->trend;
    bool is_by_hour = trend->bytes_per_round > 300 * trend->bytes_per_second;
    double seconds = is_by_hour ? 3600 : 60;
    report_string(report, "_unit", is_by_round ? "round" : is_by_hour ? "h" : "min");
    report_bytes(
        report, "_bytes_rate",
        nearest_integer(is_by_round ? trend->bytes_per_round : trend->bytes_per_second * seconds));
    report_count(
        report, "_count_rate",
        nearest_integer(is_by_round ? trend->count_per_round : trend->count_per_second * seconds));
}

static void add_series(struct report *report, const struct series_trend *found, bool is_by_round)
{
    const struct reading *latest = &found->series->latest;
    const struct history *history = &found->series->history;
    report_string(report, "kind", kind_names[latest->kind]);
    report_path(report, "name", latest->name);
    report_boolean(report, "inferred", latest->is_inferred);
    report_count(report, "rounds", (int64_t)history->rounds);
    report_bytes(report, "bytes", history->last.bytes);
    report_bytes(report, "growth", history->last.bytes - history->first.bytes);
    report_bytes(report, "least_bytes", history->least_bytes);
    report_bytes(report, "most_bytes", history->most_bytes);
    report_real(report, "bytes_per_second", found->trend.bytes_per_second);
    report_real(report, "bytes_per_round", found->trend.bytes_per_round);
    if (reading_has_count(latest)) {
        report_count(report, "count", history->last.count);
        report_real(report, "count_per_second", found->trend.count_per_second);
        report_real(report, "count_per_round", found->trend.count_per_round);
    }
    add_rates(report, found, is_by_round);
}

/* A holder says more than a type does, and a type more than a region. */
static const struct series_trend *find_suspect(const trend_list *trends)
{
    const struct series_trend *suspect = NULL;
    vector_for_each (each, trends) {
        enum reading_kind kind = each->series->latest.kind;
        if (each->weight < trends->items[0].weight / 4)
            break;
        if (kind == READING_HOLDER)
            return each;
        if (!suspect || (reading_has_count(&each->series->latest) &&
                         !reading_has_count(&suspect->series->latest)))
            suspect = each;
    }
    return suspect;
}

bool monitor_report_round(struct report *report, const struct monitor *monitor,
                          const struct round_totals *totals)
{
    CLEANUP(vector_free) trend_list trends = {0};
    if (!report_is_summary(report))
        return true;
    if (!monitor_list(monitor, TREND_STEADY, &trends))
        return false;
    const struct series_trend *suspect = find_suspect(&trends);
    report_record (report, "_round") {
        report_string(report, "time", units_duration(totals->microseconds - monitor->start).text);
        report_bytes(report, "resident", (int64_t)totals->resident);
        report_count(report, "objects", (int64_t)totals->objects);
        report_bytes(report, "bytes", (int64_t)totals->bytes);
        report_record_if (report, "suspect", suspect)
            add_series(report, suspect, false);
        report_sentence(report, STYLE_PLAIN,
                        "{time:>11@faint}  {resident:>10} resident"
                        "{objects?  {bytes:>10} in {objects} objects}"
                        "{suspect   {name@name} {_bytes_rate:+}/{_unit}}");
    }
    report_show(report);
    return true;
}

static bool report_trends(struct report *report, const struct monitor *monitor,
                          const struct trend_table *table, bool is_by_round)
{
    CLEANUP(vector_free) trend_list trends = {0};
    if (!monitor_list(monitor, table->kind, &trends))
        return false;
    report_paragraph(report);
    if (trends.count)
        report_sentence(report, STYLE_HEADING, table->heading);
    else if (table->kind == TREND_STEADY)
        report_sentence(report, STYLE_PLAIN,
                        "{judged?Nothing grows steadily.|It takes {_fewest} rounds to tell what "
                        "grows steadily.}");
    report_each_row (report, table->key, table->columns, found, &trends)
        add_series(report, found, is_by_round);
    return true;
}

bool monitor_report_summary(struct report *report, const struct monitor *monitor,
                            enum monitor_ending ending)
{
    static const char *const endings[] = {
        [ENDED_BY_COUNT] = "count", [ENDED_BY_INTERRUPT] = "interrupt", [ENDED_BY_EXIT] = "exit",
        [ENDED_BY_SIZE] = "size",   [ENDED_BY_ERRORS] = "errors",
    };
    double seconds = monitor->zeros.last.seconds;
    report_count(report, "rounds", (int64_t)monitor_rounds(monitor));
    report_real(report, "seconds", seconds);
    report_string(report, "ended_by", endings[ending]);
    report_boolean(report, "judged", monitor_rounds(monitor) >= FEWEST_ROUNDS);
    report_count(report, "_fewest", FEWEST_ROUNDS);
    report_string(report, "_time", units_duration((uint64_t)(seconds * 1e6)).text);
    report_paragraph(report);
    report_sentence(report, STYLE_PLAIN,
                    "{rounds} round{rounds:s}{ended_by? in {_time}}"
                    "{ended_by=exit?, until the process exited or ran another program}.");
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (!report_trends(report, monitor, &tables[i], ending == NOT_ENDED))
            return false;
    }
    return true;
}
