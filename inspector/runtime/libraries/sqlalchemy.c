/* The names are those of SQLAlchemy 1.3 to 2.1. */
#include "runtime/libraries/sqlalchemy.h"

#include "object/frames/variables.h"
#include "object/string.h"
#include "runtime/waits/peek.h"

enum {
    MOST_STEPS = 6 /* from an object to its connection */
};

bool sqlalchemy_is_driver(struct python *python, const struct frame *frame, bool *is_driver)
{
    static const char function[] = "greenlet_spawn";
    address_t name = 0;
    return read_field(python, frame->code, python->layout->code.name, &name) &&
           string_equals(python, name, function, strlen(function), is_driver);
}

bool sqlalchemy_find_greenlet(struct python *python, const struct frame *frame, address_t *greenlet)
{
    struct variable context = {0};
    struct object object = {0};
    if (!variables_find(python, frame, "context", &context) ||
        (context.value && !object_open(python, context.value, &object)))
        return false;
    *greenlet = context.value && object.type->kind_id == KIND_GREENLET ? context.value : 0;
    return true;
}

static bool extends(struct python *python, const struct type *type, const char *name)
{
    for (; type; type = type->base) {
        if ((!name || strcmp(type->c_name, name) == 0) &&
            strncmp(type_name(python, type), "sqlalchemy.", strlen("sqlalchemy.")) == 0)
            return true;
    }
    return false;
}

/* pool/impl.py: QueuePool._do_get() sets `wait` when it may not open another connection. */
struct connection_pool sqlalchemy_read_pool(struct python *python, const struct frame *frame)
{
    address_t self = peek_variable(python, frame, "self");
    if (!extends(python, peek_type(python, self), "QueuePool") ||
        !peek_integer(python, peek_variable(python, frame, "wait")))
        return (struct connection_pool){0};
    address_t queue = peek_attribute(python, self, "_pool");
    uint64_t size = (uint64_t)peek_integer(python, peek_attribute(python, queue, "maxsize")) +
                    (uint64_t)peek_integer(python, peek_attribute(python, self, "_max_overflow"));
    return (struct connection_pool){self, (int64_t)size,
                                    peek_attribute(python, self, "_timeout") != python->none};
}

static bool follow(struct python *python, address_t address, unsigned steps,
                   checkout_list *checkouts);

/* A _ConnectionFairy stands for one checkout, and drops its record when that ends. */
static bool add_checkout(struct python *python, address_t fairy, checkout_list *checkouts)
{
    struct checkout checkout = {0};
    if (!stdlib_attribute(python, fairy, "_connection_record", &checkout.connection) ||
        !stdlib_attribute(python, fairy, "_pool", &checkout.pool))
        return false;
    vector_for_each (known, checkouts) {
        if (known->connection == checkout.connection)
            return true;
    }
    return !checkout.connection || checkout.connection == python->none ||
           vector_push(checkouts, checkout);
}

/* A SessionTransaction has each of its connections as a key, beside that one's engine. */
static bool follow_keys(struct python *python, address_t transaction, unsigned steps,
                        checkout_list *checkouts)
{
    CLEANUP(vector_free) address_list keys = {0};
    address_t connections = 0;
    if (!stdlib_attribute(python, transaction, "_connections", &connections) ||
        !stdlib_items(python, connections, &keys))
        return false;
    vector_for_each (key, &keys) {
        if (!follow(python, *key, steps, checkouts))
            return false;
    }
    return true;
}

static bool follow(struct python *python, address_t address, unsigned steps,
                   checkout_list *checkouts)
{
    static const struct {
        const char *class;
        const char *attributes[2];
    } links[] = {
        {"Connection", {"_dbapi_connection", "_Connection__connection"}},
        {"Transaction", {"connection"}},
        {"CursorResult", {"connection"}},
        {"Session", {"_transaction", "transaction"}},
        {"AsyncConnection", {"sync_connection"}},
        {"AsyncTransaction", {"connection"}},
        {"AsyncSession", {"sync_session"}},
        {"AsyncSessionTransaction", {"session"}},
    };
    struct object object;
    if (!address || address == python->none || !steps)
        return true;
    if (!object_open(python, address, &object))
        return false;
    if (object.type->kind_id != KIND_PLAIN || !extends(python, object.type, NULL))
        return true;
    if (extends(python, object.type, "_ConnectionFairy"))
        return add_checkout(python, address, checkouts);
    if (extends(python, object.type, "SessionTransaction"))
        return follow_keys(python, address, steps - 1, checkouts);
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        for (size_t j = 0; j < COUNT_OF(links[i].attributes) && links[i].attributes[j] &&
                           extends(python, object.type, links[i].class);
             j++) {
            address_t next = 0;
            if (!stdlib_attribute(python, address, links[i].attributes[j], &next) ||
                !follow(python, next, steps - 1, checkouts))
                return false;
        }
    }
    return true;
}

bool sqlalchemy_list_checkouts(struct python *python, address_t object, checkout_list *checkouts)
{
    return follow(python, object, MOST_STEPS, checkouts);
}
