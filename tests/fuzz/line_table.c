/* An input is a line table in any format, after the first line and the offset to look up. */
#include "object/frames/line_table.h"

#include "fuzz.h"

#include <string.h>

struct question {
    int32_t first_line;
    int32_t offset;
};

void fuzz(const uint8_t *bytes, size_t size)
{
    struct question question;
    if (size < sizeof question)
        return;
    memcpy(&question, bytes, sizeof question);
    const int64_t offsets[] = {question.offset, 0, INT64_MIN, INT64_MAX};
    for (enum line_format format = LINES_UNSIGNED_STEPS; format <= LINES_LOCATIONS; format++) {
        struct line_table table = {format, bytes + sizeof question, size - sizeof question,
                                   question.first_line};
        for (size_t index = 0; index < COUNT_OF(offsets); index++)
            require(line_table_find(&table, offsets[index]) >= NO_LINE);
    }
}
