/*
 * The templates of sentences and cells. A template must be a constant string. A newline in it ends
 * a line, and braces hold one of these:
 *
 *   {key}  {value.repr}     a value, or nothing if it is null; a list's items joined by commas
 *   {key?yes|no}            `yes` unless the value is null, false, 0 or empty; "|no" is optional
 *   {key=word?yes|no}       `yes` if the value reads as that word
 *   {key*3 item|separator}  `item` over each of a list's first 3 items, and "…" for the rest; the
 *                           number and the separator are optional, and {} is the item itself
 *   {key. text}             `text` over the keys of that record
 *   {key@name}  {@name text}   in a style: heading, name, type, faint or warning
 *
 * A format may follow the key, as in {bytes:+@faint}:
 *
 *   :+  with a sign     :x  in hex     :s  "s" unless it is 1     :count  a list's length
 *   :<9  :>9  padded    :base  a file's name without its folder   :lines  with its line breaks
 *   :tabs  with tabs expanded
 *   :dots  a path, broken before dots if it is too long and cannot be pasted back anyway
 */
#pragma once

#include "report/state.h"

/* Expands a column's key or template into `cell`. Returns the long data that it shows, or NULL. */
const struct fact *template_write_cell(struct report *report, size_t record, const char *template,
                                       struct text *cell);
