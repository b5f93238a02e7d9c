#include "object/interpreters.h"

#include "object/proof/steps.h"

#include <elf.h>

/* x86-64's `mov OFFSET(%rip), %rax`. */
static const uint8_t load_instruction[] = {0x48, 0x8b, 0x05};
enum {
    GETTER_SIZE = 32
};

/* Before 3.7 a static variable heads the list, and a stripped binary does not name it. But in
 * Python/pystate.c, PyInterpreterState_Head() only returns that variable. */
static bool find_interpreter_head(struct python *python, address_t *variable)
{
    struct module *module = python->layout->interpreter;
    address_t getter = 0;
    const uint8_t *code = NULL;
    if (!module_find_export(module, "PyInterpreterState_Head", &getter) ||
        !(code = read_bytes(python, getter, GETTER_SIZE + sizeof(int32_t))))
        return false;
    const uint8_t *load = memmem(code, GETTER_SIZE, load_instruction, sizeof load_instruction);
    if (load && binary_machine(module_binary(module)) == EM_X86_64) {
        int32_t offset = 0;
        address_t first = 0;
        load += sizeof load_instruction;
        memcpy(&offset, load, sizeof offset);
        *variable = getter + (uint64_t)(load - code) + sizeof offset + (uint64_t)(int64_t)offset;
        if (target_module_at(python->target, *variable) == module &&
            read_word(python, *variable, &first) && (!first || is_interpreter(python, first)))
            return true;
    }
    return fail(
        ERROR_UNSUPPORTED,
        "the list of interpreters cannot be found in %s, which has no symbols; " LAYOUT_REMEDY,
        module_path(module));
}

bool python_first_interpreter(struct python *python, address_t *interpreter)
{
    const struct layout *layout = python->layout;
    if (python->runtime)
        return read_field(python, python->runtime, layout->runtime.first_interpreter, interpreter);
    address_t head = 0;
    return (module_find_symbol(layout->interpreter, "interp_head", &head) ||
            find_interpreter_head(python, &head)) &&
           read_word(python, head, interpreter);
}

bool python_find_main_interpreter(struct python *python)
{
    const struct layout *layout = python->layout;
    if (python->runtime)
        return read_field(python, python->runtime, layout->runtime.main_interpreter,
                          &python->interpreter);

    address_t next = 0;
    if (!python_first_interpreter(python, &next))
        return false;
    for (unsigned count = 0; next && count < MAX_INTERPRETERS; count++) {
        python->interpreter = next;
        if (!read_field(python, next, layout->interpreter_state.next, &next))
            return false;
    }
    /* A list with a cycle has no oldest interpreter. */
    if (next)
        python->interpreter = 0;
    return true;
}
