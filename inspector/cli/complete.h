/* obhead --complete, which the shells' completion scripts ask. It opens no target. */
#pragma once

#include <stddef.h>

/*
 * Prints what words[count] may become after the words before it: lines of a word, a tab and its
 * meaning; or one line for what the shell lists better, ":target", ":file" or ":folder".
 */
void complete_print(const char *const *words, size_t count);
