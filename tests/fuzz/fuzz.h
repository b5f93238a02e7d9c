/* What the fuzzers share. Each runs in the folder that seeds.py has filled. */
#pragma once

#include "base/error.h"

/* For a fuzzer's own code, which must neither guide the search nor slow it. */
#define UNTRACED __attribute__((no_sanitize("coverage", "address", "undefined")))

/* Each fuzzer defines this. */
void fuzz(const uint8_t *bytes, size_t size);

/* The same under a limit of processor time, which a busy machine does not use up. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define require(condition) ((condition) ? (void)0 : fuzz_fail(#condition))
_Noreturn void fuzz_fail(const char *condition);

/* UTF-8 with nothing that a terminal would act on, but for newlines. */
bool is_plain_text(const char *bytes, size_t length);
