/* Where _PyRuntimeState lists the interpreters, and names the thread that has the GIL. */
#include "object/proof/landmark.h"
#include "object/proof/steps.h"

static bool holds_interpreters(const struct site *site, address_t address)
{
    struct python *python = site->python;
    const struct layout *layout = python->layout;
    address_t base = address - layout->runtime_landmarks.interpreters.offset;
    address_t first = peek_field(python, base, layout->runtime.first_interpreter);
    return peek_field(python, base, layout->runtime_landmarks.next_id) - 1 < INT32_MAX && first &&
           first % WORD == 0 &&
           is_interpreter(python, peek_field(python, base, layout->runtime.main_interpreter));
}

/* It names the main interpreter, which the one mark so far has too. */
static bool holds_gil_state(const struct site *site, address_t address)
{
    struct python *python = site->python;
    const struct layout *layout = python->layout;
    address_t base = address - layout->runtime_landmarks.gil_state.offset;
    return site->marks.count &&
           peek_field(python, base, layout->runtime_landmarks.gil_interpreter) ==
               peek_field(python, site->address + site->marks.items->shift,
                          layout->runtime.main_interpreter) &&
           peek_field(python, base, layout->runtime.current_thread) % WORD == 0;
}

/* Before the start and after the end there is nothing to recognise, and nothing to misread. */
static bool has_no_interpreter(const struct site *site)
{
    const struct layout *layout = site->python->layout;
    address_t first = 0;
    address_t main = 0;
    return !site->marks.count &&
           read_field(site->python, site->address, layout->runtime.first_interpreter, &first) &&
           read_field(site->python, site->address, layout->runtime.main_interpreter, &main) &&
           !first && !main;
}

bool locate_in_runtime(struct python *python)
{
    const struct layout *layout = python->layout;
    CLEANUP(site_free) struct site site = {.python = python, .address = python->runtime};
    const struct landmark landmarks[] = {
        {.field = layout->runtime_landmarks.interpreters, .holds = holds_interpreters},
        {.field = layout->runtime_landmarks.gil_state, .holds = holds_gil_state},
    };
    return site_find(&site, landmarks, COUNT_OF(landmarks)) &&
           (has_no_interpreter(&site) || site_relocate(&site, &layout->runtime.shape));
}
