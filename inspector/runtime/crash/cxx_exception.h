/* Finds the C++ exception that a thread is handling, as it is in std::terminate(). */
#pragma once

#include "base/text.h"
#include "runtime/crash/site.h"

/* Needs neither symbols nor DWARF. Returns false if there is none; the message may stay empty. */
bool cxx_exception_find(const struct crash_site *site, struct text *type, struct text *message);
