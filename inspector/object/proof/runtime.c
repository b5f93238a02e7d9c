/* Locates the list of interpreters and the holder of the GIL in _PyRuntimeState. */
#include "object/proof/landmark.h"
#include "object/proof/steps.h"

static bool holds_interpreters(const struct probe *probe, address_t address)
{
    struct python *python = probe->python;
    const struct layout *layout = python->layout;
    address_t base = address - layout->runtime_landmarks.interpreters.offset;
    address_t first = peek_field(python, base, layout->runtime.first_interpreter);
    return peek_field(python, base, layout->runtime_landmarks.next_id) - 1 < INT32_MAX && first &&
           first % WORD == 0 &&
           is_interpreter(python, peek_field(python, base, layout->runtime.main_interpreter));
}

/* The GIL state points to the main interpreter, as does the list that was located before it. */
static bool holds_gil_state(const struct probe *probe, address_t address)
{
    struct python *python = probe->python;
    const struct layout *layout = python->layout;
    address_t base = address - layout->runtime_landmarks.gil_state.offset;
    return probe->marks.count &&
           peek_field(python, base, layout->runtime_landmarks.gil_interpreter) ==
               peek_field(python, probe->address + probe->marks.items->shift,
                          layout->runtime.main_interpreter) &&
           peek_field(python, base, layout->runtime.current_thread) % WORD == 0;
}

/* Before Python starts and after it ends, these fields are empty, and so cannot be misread. */
static bool has_no_interpreter(const struct probe *probe)
{
    const struct layout *layout = probe->python->layout;
    address_t first = 0;
    address_t main = 0;
    return !probe->marks.count &&
           read_field(probe->python, probe->address, layout->runtime.first_interpreter, &first) &&
           read_field(probe->python, probe->address, layout->runtime.main_interpreter, &main) &&
           !first && !main;
}

bool locate_in_runtime(struct python *python)
{
    const struct layout *layout = python->layout;
    CLEANUP(probe_free) struct probe probe = {.python = python, .address = python->runtime};
    const struct landmark landmarks[] = {
        {.field = layout->runtime_landmarks.interpreters, .holds = holds_interpreters},
        {.field = layout->runtime_landmarks.gil_state, .holds = holds_gil_state},
    };
    return probe_find(&probe, landmarks, COUNT_OF(landmarks)) &&
           (has_no_interpreter(&probe) || probe_relocate(&probe, &layout->runtime.shape));
}
