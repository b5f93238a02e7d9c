#include "heap/holders/repeats.h"

enum {
    LONGEST_TURN = 8,
    FEWEST_TURNS = 5, /* fewer are short enough to read, and can be pasted back */
};

struct repeat route_repeat_at(const struct route *route, size_t start)
{
    const struct step *steps = route->steps.items;
    struct repeat best = {1, 1};
    for (size_t length = 1; length <= LONGEST_TURN; length++) {
        size_t end = start + length;
        while (end < route->steps.count &&
               strcmp(steps[end].via.text, steps[end - length].via.text) == 0)
            end++;
        size_t count = (end - start) / length;
        if (count >= FEWEST_TURNS && count * length > best.count * best.length)
            best = (struct repeat){length, count};
    }
    return best;
}

void route_append_folded(const struct route *route, struct text *out)
{
    for (size_t at = 0; at < route->steps.count;) {
        struct repeat repeat = route_repeat_at(route, at);
        if (repeat.count > 1)
            text_append_char(out, '(');
        for (size_t i = 0; i < repeat.length; i++)
            text_append(out, route->steps.items[at + i].via.text);
        if (repeat.count > 1)
            text_printf(out, ")*%zu", repeat.count);
        at += repeat.length * repeat.count;
    }
}
