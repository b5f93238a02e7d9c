/* A value in SQL. It does not own its bytes. */
#pragma once

#include "base/basics.h"

/* The kinds are in the order in which SQLite sorts them, except that numbers sort together. */
enum sql_kind {
    SQL_NULL,
    SQL_INTEGER,
    SQL_REAL,
    SQL_TEXT,
    SQL_BLOB, /* attr() gives this for a C number or string, which has no address: its repr */
};

struct sql_value {
    enum sql_kind kind;
    union {
        int64_t integer;
        double real;
    };
    const char *bytes; /* followed by a NUL */
    size_t length;
};

static inline struct sql_value sql_integer(int64_t integer)
{
    return (struct sql_value){SQL_INTEGER, .integer = integer};
}

/* Address 0 is NULL. */
static inline struct sql_value sql_address(address_t address)
{
    return (struct sql_value){address ? SQL_INTEGER : SQL_NULL, .integer = (int64_t)address};
}
