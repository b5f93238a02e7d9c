/* A report's internal state, and the functions that the files of this folder share. */
#pragma once

#include "base/vector.h"
#include "report/stream.h"
#include "report/table.h"

enum {
    REPORT_MAX_REASONS = 20,
    REPORT_CACHED_PIECES = 509, /* a prime */
};

enum fact_kind {
    FACT_RECORD,
    FACT_LIST,
    FACT_INTEGER,
    FACT_COUNT,
    FACT_BYTES,
    FACT_ADDRESS,
    FACT_STRING, /* the kinds from here on are strings */
    FACT_PATH,
    FACT_DATA,
};

/* A value that text keeps for templates. The members of a record or list follow it directly. */
struct fact {
    const char *key;
    enum fact_kind kind;
    int64_t number;            /* the value, a string's length, or a list's length */
    size_t start;              /* a string's offset in `strings` */
    size_t end;                /* the index after its last member; SIZE_MAX while it is open */
    struct data_source source; /* zeroed unless it is long data */
};

/* A parsed piece of a template: some text, and then perhaps one pair of braces. */
struct piece {
    const char *start;
    size_t text_length;
    const char *key; /* NULL without braces */
    size_t key_length;
    char format;        /* its first character, or 0 */
    unsigned number;    /* a format's width, or the most items of a list */
    int style;          /* -1 keeps the outer style */
    const char *symbol; /* points at one of "}=?* " */
    const char *body;
    const char *after_bar; /* the part after "|", or NULL */
    const char *next;      /* the piece after this one, or NULL */
};

enum scope_kind {
    SCOPE_RECORD,
    SCOPE_ROW,
    SCOPE_MAP,
    SCOPE_LIST, /* the kinds from here on have no keys */
    SCOPE_TABLE,
};

/* Something that has been begun and not ended. Scope 0 is the whole answer. */
struct scope {
    enum scope_kind kind;
    const char *key;
    bool has_members;
    bool is_unpublished; /* its key, or an outer one, starts with "_" */
    bool publishes_all;
    bool has_sentence;
    unsigned indent;
    size_t fact;        /* its index in `facts` */
    size_t table_scope; /* the innermost table, or 0 */
    size_t row_scope;   /* the innermost row of that table, or 0 */

    /* Of a table: */
    const struct column *columns;
    struct table *table; /* NULL unless it is drawn */
    uint64_t rows_shown;
    uint64_t rows_omitted;

    /* Of a row: */
    size_t row;
    bool has_cells;
    struct data_source long_cell; /* zeroed if it has none */
};

struct report {
    struct report_options options;
    VECTOR(struct scope) scopes;
    VECTOR(struct fact) facts; /* of the open scopes; empty in JSON */
    struct text strings;       /* the facts' strings, each with a NUL after it */
    struct text pending;       /* rendered, and not yet written */
    struct text scratch;
    struct text redacted;
    uint64_t row_count;
    struct piece pieces[REPORT_CACHED_PIECES]; /* by address, so that long lists parse each once */

    struct text line;      /* the part of the current line that is not yet pending */
    enum style line_style; /* the colour that is switched on in it */
    const char *label;     /* goes before the next line, if that has any text */
    enum style label_style;
    unsigned label_width;
    bool line_has_begun;
    bool line_is_unwrapped;
    bool has_text;
    bool wants_paragraph;
    bool is_in_content;

    struct text reasons[REPORT_MAX_REASONS];
    size_t reason_count;
    uint64_t reasons_omitted;

    bool check_failed;
    bool has_raw;
    bool has_written;
    bool is_stopped; /* `failure` is the command's, and the output still works */
    struct error failure;
};

static inline struct scope *report_scope(const struct report *report)
{
    return &report->scopes.items[report->scopes.count - 1];
}

/* Whether the member with this key is part of the JSON. */
static inline bool scope_publishes(const struct scope *scope, const char *key)
{
    return !scope->is_unpublished &&
           (!key || *key != '_' || scope->kind == SCOPE_MAP || scope->publishes_all);
}

/* Ends the report with the thread's last error, unless `succeeded`, which it returns. */
bool report_require(struct report *report, bool succeeded);

/* These write what is pending. report_drain() waits until there is enough, and output may start. */
void report_drain(struct report *report);
void report_flush(struct report *report);

/* Returns where finished lines of the first `scope_count` scopes go: after the latest row of a
 * table that is being drawn, or straight to the output. */
struct text *report_lines(struct report *report, size_t scope_count);

/* JSON: writes the comma and the key before a value. Returns false if the value is left out. */
bool report_begin_member(struct report *report, const char *key);

/* Text: adds a member to the innermost scope. Returns NULL once the report has failed. */
struct fact *report_add_fact(struct report *report, const char *key, enum fact_kind kind,
                             int64_t number);

/* Text: escapes bytes into the current line, and writes out the start of a line that is long. */
void line_append(struct report *report, enum style style, const char *bytes, size_t length);
void line_end(struct report *report);

/* Text: call this before adding a line or a row to `lines`. It adds the blank line that is due. */
void line_separate(struct report *report, struct text *lines);
