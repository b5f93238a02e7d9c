/*
 * Removes the target's data from text, for --redact. A report drops whatever it is given as data,
 * and passes every other string through here, so a command need not know of the option.
 */
#pragma once

#include "base/text.h"

#define REDACTED "<redacted>"

/* Appends a path without its keys and indexes: shop.CACHE[…].owner. */
void redact_path(struct text *out, const char *path, size_t length);

/* Appends a name or a sentence without the keys of the paths in it, and without string literals. */
void redact_words(struct text *out, const char *words, size_t length);

/* As redact_words(), for a message that may also repeat part of a literal that the user typed. */
void redact_message(struct text *out, const char *message, const char *const *typed,
                    size_t typed_count);

/* Whether the repr of an object of this type holds only names, as that of a function does. */
bool redact_keeps_repr(const char *type);
