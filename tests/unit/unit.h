/* cmocka, with the headers that it needs before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The library has a fail() of its own, so include this file first. */
#undef fail

#define TEST(name) static void name(void **state __attribute__((unused)))
