/* What has been worked out about a subject's heap. In a debugger it lasts until the target runs. */
#pragma once

#include "command/command.h"
#include "heap/heap.h"

/* Lets a live target run on, once it has been copied. NULL on failure. */
struct heap *study_heap(struct request *request, struct subject *subject);

/* Ends a command: marks its answer as incomplete if the heap could not be read in full. */
bool study_conclude(struct request *request, const struct heap *heap);

/* A class's name, for a tally. */
const char *study_class_name(struct python *python, address_t class);

/* Its "type", "address", "count" and "bytes", into the open row. */
void study_report_tally(struct request *request, const struct tally *tally);

/* JSON only: a list of the first few as such rows. */
void study_list_tallies(struct request *request, const char *key, const tally_list *tallies,
                        size_t most);

/* The same for a line of text: "1,200 shop.Order, 40 str, …" */
void study_append_tallies(struct text *out, struct python *python, const tally_list *tallies,
                          size_t most);
