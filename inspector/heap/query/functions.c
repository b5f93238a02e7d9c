#include "heap/query/functions.h"

#include "heap/holders/route.h"
#include "object/attributes/literal.h"
#include "object/attributes/path.h"
#include "object/integer.h"
#include "object/string.h"
#include "object/text/real.h"
#include "object/text/repr.h"

#include <errno.h>
#include <math.h>

enum {
    MAX_INTEGER_DIGITS = 1 << 16 /* in CPython's base; a longer int takes too long to convert */
};

struct call {
    struct evaluator *evaluator;
    struct query_state *state;
    struct python *python;
    const struct sql_value *arguments;
    struct object object; /* at the first argument; it has no `type` for a C value or a block */
    struct text *text;    /* for the bytes of the result; starts empty */
    struct sql_value result;
};

static bool give_text(struct call *call)
{
    call->result =
        (struct sql_value){SQL_TEXT, .bytes = text_string(call->text), call->text->length};
    return text_check(call->text);
}

static bool give_integer(struct call *call, int64_t integer)
{
    call->result = sql_integer(integer);
    return true;
}

/* SQLite has no NaN. */
static bool give_real(struct call *call, double real)
{
    if (!isnan(real))
        call->result = (struct sql_value){SQL_REAL, .real = real};
    return true;
}

static bool give_member(struct call *call, const struct member_value *value)
{
    call->result = value->repr
                       ? (struct sql_value){SQL_BLOB, .bytes = value->repr, strlen(value->repr)}
                       : sql_address(value->object);
    return true;
}

static bool run_attr(struct call *call)
{
    struct member_value value;
    if (call->arguments[1].kind != SQL_TEXT)
        return fail(ERROR_USAGE, "attr() takes a name; write it as in attr(address, 'owner')");
    if (!call->object.type)
        return true;
    struct attribute_use *use = evaluator_attribute(call->evaluator, call->arguments[1].bytes);
    if (!use || !path_memo_follow(&use->memo, call->python, call->object.address, &value))
        return false;
    if (value.object || value.repr)
        use->was_found = true;
    else if (!use->first_miss)
        use->first_miss = call->object.address;
    return give_member(call, &value);
}

static void append_literal(struct text *out, const struct sql_value *key)
{
    if (key->kind == SQL_INTEGER) {
        text_printf(out, "%" PRId64, key->integer);
    } else if (key->kind == SQL_REAL) {
        real_append(out, key->real, REAL_WITH_POINT);
    } else {
        text_append(out, key->kind == SQL_BLOB ? "b'" : "'");
        for (size_t i = 0; i < key->length; i++) {
            unsigned char byte = (unsigned char)key->bytes[i];
            if (byte < ' ' || byte == '\'' || byte == '\\' || (byte > '~' && key->kind == SQL_BLOB))
                text_printf(out, "\\x%02x", byte);
            else
                text_append_char(out, (char)byte);
        }
        text_append_char(out, '\'');
    }
}

static bool run_item(struct call *call)
{
    struct path_end end;
    if (!call->object.type)
        return true;
    text_append_char(call->text, '[');
    append_literal(call->text, &call->arguments[1]);
    text_append_char(call->text, ']');
    if (text_check(call->text) &&
        path_follow(call->python, call->object.address, text_string(call->text), 0, &end))
        return give_member(call, &end.value);
    return error_last()->code == ERROR_NOT_FOUND;
}

/* An int of more than 64 bits is given in decimal, because a real would lose digits. */
static bool give_decimal(struct call *call)
{
    errno = 0;
    int64_t integer = strtoll(text_string(call->text), NULL, 10);
    return give_text(call) && (errno || give_integer(call, integer));
}

static bool give_c_value(struct call *call)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *repr = call->arguments[0].bytes;
    struct literal literal;
    if (!literal_parse(&repr, &arena, &literal))
        return error_last()->code == ERROR_USAGE;
    if (literal.kind == LITERAL_REAL)
        return give_real(call, literal.real);
    if (literal.kind == LITERAL_NONE || literal.kind == LITERAL_TUPLE)
        return true;
    text_append_bytes(call->text, literal.text, literal.length);
    return literal.kind == LITERAL_INTEGER ? give_decimal(call) : give_text(call);
}

static bool give_int(struct call *call)
{
    int64_t integer = 0;
    struct digits digits;
    if (integer_read(call->python, call->object.address, &integer))
        return give_integer(call, integer);
    return error_last()->code == ERROR_UNSUPPORTED &&
           integer_digits(call->python, call->object.address, &digits) &&
           (digits.count > MAX_INTEGER_DIGITS ||
            (integer_append(call->python, &digits, call->text) && give_text(call)));
}

static bool run_value(struct call *call)
{
    const struct layout *layout = call->python->layout;
    struct view view;
    if (!call->object.type)
        return give_c_value(call);
    switch (call->object.type->kind_id) {
    case KIND_BOOL:
    case KIND_MACHINE_INT:
    case KIND_INTEGER:
        return give_int(call);
    case KIND_REAL:
        return read_view(call->python, call->object.address, layout->real.shape, &view) &&
               give_real(call, view_real(view, layout->real.value));
    default:
        return !has_characters(call->object) ||
               (string_append(call->python, call->object.address, call->text) && give_text(call));
    }
}

static bool run_repr(struct call *call)
{
    CLEANUP(repr_free) struct repr repr = {0};
    if (!call->object.type) {
        text_append(call->text, call->arguments[0].bytes);
        return give_text(call);
    }
    if (!repr_make(call->python, call->object.address, REPR_USUAL, &repr))
        return false;
    if (repr.damage.length) {
        error_set(ERROR_CORRUPT, call->object.address, "%s", repr.damage.bytes);
        if (!heap_recover(call->state->heap))
            return false;
    }
    text_append_bytes(call->text, text_string(&repr.text), repr.text.length);
    return give_text(call);
}

static bool run_len(struct call *call)
{
    const struct type *type = call->object.type;
    uint64_t length = 0;
    return !type || !type->kind->length ||
           (type->kind->length(call->python, call->object, &length) &&
            give_integer(call, (int64_t)length));
}

static bool run_type(struct call *call)
{
    if (!call->object.type)
        return true;
    text_append(call->text, repr_class_name(call->python, call->object));
    return give_text(call);
}

static bool find_paths(struct query_state *state)
{
    if (state->has_paths)
        return true;
    const struct graph *graph = cached_graph(state->cache);
    shortest_paths_free(&state->shortest);
    state->shortest = (struct shortest_paths){0};
    return state->has_paths = graph && shortest_paths_find_all(graph, &state->shortest);
}

static bool offer_links(void *context, object_id holder, struct link *link)
{
    struct query_state *state = context;
    CLEANUP(ref_rows_free) struct ref_rows rows = {0};
    if (!holder_refs_list(state->shortest.graph, &state->holders,
                          (struct ref_question){holder, link->target}, &rows))
        return false;
    vector_for_each (row, &rows.all) {
        struct child child;
        struct reference reference = ref_row_reference(row, &child);
        link_offer(link, &reference);
    }
    return true;
}

static bool run_path(struct call *call)
{
    struct query_state *state = call->state;
    CLEANUP(route_free) struct route route = {.finder = {offer_links, state}};
    if (!find_paths(state) || !query_may_continue(state))
        return false;
    object_id id = graph_node_at(state->shortest.graph, call->object.address);
    if (!id)
        return true;
    if (!route_make(&state->shortest, id, &route))
        return false;
    route_append_expression(&route, call->text);
    return !route_is_path(&route) || give_text(call);
}

static bool find_owners(struct query_state *state)
{
    if (labeler_start(&state->labeler, state->heap, false))
        return true;
    labeler_free(&state->labeler);
    state->labeler = (struct labeler){0};
    return false;
}

static bool run_owner(struct call *call)
{
    struct query_state *state = call->state;
    if (!state->labeler.owners && !find_owners(state))
        return false;
    object_id owner =
        state->labeler.owners[object_set_id(state->heap->objects, call->object.address)];
    call->result =
        sql_address(owner ? object_set_address(state->heap->objects, owner) : call->object.address);
    return true;
}

static bool run_object(struct call *call)
{
    const struct object_finder *finder = &call->state->finder;
    struct path_end end;
    if (call->arguments[0].kind != SQL_TEXT)
        return fail(ERROR_USAGE, "object() takes a path; write it as in object('__main__.app')");
    return finder->follow(finder->context, call->arguments[0].bytes, &end) &&
           give_member(call, &end.value);
}

static bool run_type_of_block(struct call *call)
{
    const struct graph *graph = cached_graph(call->state->cache);
    const struct native_block *block =
        graph ? native_block_at(graph->native, call->object.address) : NULL;
    if (!block)
        return graph;
    text_append(call->text, native_name(graph->native, block)->text);
    return give_text(call);
}

static bool run_owner_of_block(struct call *call)
{
    const struct graph *graph = cached_graph(call->state->cache);
    const struct native_block *block =
        graph ? native_block_at(graph->native, call->object.address) : NULL;
    if (block && block->owner)
        call->result = sql_address(graph_address(graph, block->owner));
    return graph;
}

const struct sql_function sql_functions[] = {
    {"attr", 2, .gives_address = true, .run = run_attr},
    {"item", 2, .gives_address = true, .run = run_item},
    {"value", 1, .run = run_value},
    {"repr", 1, .run = run_repr},
    {"len", 1, .run = run_len},
    {"type", 1, .run = run_type, run_type_of_block},
    {"path", 1, .is_serial = true, .run = run_path, run_path},
    {"owner", 1, .gives_address = true, .is_serial = true, .run = run_owner, run_owner_of_block},
    {"object", 1, .gives_address = true, .is_serial = true, .run = run_object},
    {0},
};

const struct sql_function *sql_function_find(const char *name, size_t length)
{
    for (const struct sql_function *function = sql_functions; function->name; function++) {
        if (strlen(function->name) == length && strncasecmp(function->name, name, length) == 0)
            return function;
    }
    return NULL;
}

static bool run_on_object(const struct sql_function *function, struct call *call)
{
    const struct sql_value *subject = &call->arguments[0];
    struct heap *heap = call->state->heap;
    if (subject->kind == SQL_BLOB)
        return function->run(call);
    if (subject->kind != SQL_INTEGER)
        return fail(ERROR_USAGE,
                    "%s() takes an address, which is an integer; write 0x… without quotes, or "
                    "object('__main__.app') for a path",
                    function->name);
    if (object_open(call->python, (address_t)subject->integer, &call->object))
        return function->run(call) || heap_recover_object(heap);
    /* Any number may be given, so it is damage only if the address itself was not saved. */
    call->object = (struct object){.address = (address_t)subject->integer};
    if (!error_is_damage() ||
        !(read_bytes(call->python, call->object.address, WORD) || heap_recover_object(heap)))
        return false;
    return !function->run_on_block || call->state->is_parallel || function->run_on_block(call);
}

bool sql_function_call(const struct sql_function *function, struct evaluator *evaluator,
                       const struct sql_value *arguments, struct sql_value *result)
{
    struct call call = {evaluator, evaluator->state, evaluator->python, arguments,
                        .text = &evaluator->result};
    text_truncate(call.text, 0);
    bool has_null = !arguments[0].kind || !arguments[function->argument_count - 1].kind;
    bool is_done = has_null || (function->run == run_object ? run_object(&call)
                                                            : run_on_object(function, &call));
    *result = call.result;
    return is_done;
}
