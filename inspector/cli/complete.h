/* `obhead --complete`, which the shell completion scripts call. No target is opened. */
#pragma once

#include <stddef.h>

/*
 * Prints what words[count] may become after the words before it: lines of a word, a tab and its
 * meaning; or one line for what the shell lists better, ":target", ":file" or ":folder".
 */
void complete_print(const char *const *words, size_t count);
