#include "object/types/flags.h"

struct flag {
    const char *name;
    unsigned bit;
    uint32_t since;
    uint32_t before;
};

#define ALWAYS 0, UINT32_MAX
#define PYTHON_2 0, PYTHON_VERSION(3, 0)
#define SINCE(major, minor) PYTHON_VERSION(major, minor), UINT32_MAX

/* Include/object.h. */
static const struct flag type_flags[] = {
    {"Py_TPFLAGS_HAVE_GETCHARBUFFER", 0, PYTHON_2},
    {"Py_TPFLAGS_HAVE_FINALIZE", 0, SINCE(3, 4)},
    {"Py_TPFLAGS_HAVE_SEQUENCE_IN", 1, PYTHON_2},
    {"_Py_TPFLAGS_STATIC_BUILTIN", 1, SINCE(3, 12)},
    {"Py_TPFLAGS_INLINE_VALUES", 2, SINCE(3, 13)},
    {"Py_TPFLAGS_HAVE_INPLACEOPS", 3, PYTHON_2},
    {"Py_TPFLAGS_MANAGED_WEAKREF", 3, SINCE(3, 12)},
    {"Py_TPFLAGS_CHECKTYPES", 4, PYTHON_2},
    {"Py_TPFLAGS_MANAGED_DICT", 4, SINCE(3, 11)},
    {"Py_TPFLAGS_HAVE_RICHCOMPARE", 5, PYTHON_2},
    {"Py_TPFLAGS_SEQUENCE", 5, SINCE(3, 10)},
    {"Py_TPFLAGS_HAVE_WEAKREFS", 6, PYTHON_2},
    {"Py_TPFLAGS_MAPPING", 6, SINCE(3, 10)},
    {"Py_TPFLAGS_HAVE_ITER", 7, PYTHON_2},
    {"Py_TPFLAGS_DISALLOW_INSTANTIATION", 7, SINCE(3, 10)},
    {"Py_TPFLAGS_HAVE_CLASS", 8, PYTHON_2},
    {"Py_TPFLAGS_IMMUTABLETYPE", 8, SINCE(3, 10)},
    {"Py_TPFLAGS_HEAPTYPE", 9, ALWAYS},
    {"Py_TPFLAGS_BASETYPE", 10, ALWAYS},
    {"_Py_TPFLAGS_HAVE_VECTORCALL", 11, PYTHON_VERSION(3, 8), PYTHON_VERSION(3, 9)},
    {"Py_TPFLAGS_HAVE_VECTORCALL", 11, SINCE(3, 9)},
    {"Py_TPFLAGS_READY", 12, ALWAYS},
    {"Py_TPFLAGS_READYING", 13, ALWAYS},
    {"Py_TPFLAGS_HAVE_GC", 14, ALWAYS},
    {"Py_TPFLAGS_HAVE_INDEX", 17, PYTHON_2},
    {"Py_TPFLAGS_METHOD_DESCRIPTOR", 17, SINCE(3, 8)},
    {"Py_TPFLAGS_HAVE_VERSION_TAG", 18, ALWAYS},
    {"Py_TPFLAGS_VALID_VERSION_TAG", 19, ALWAYS},
    {"Py_TPFLAGS_IS_ABSTRACT", 20, ALWAYS},
    {"Py_TPFLAGS_HAVE_NEWBUFFER", 21, PYTHON_2},
    {"_Py_TPFLAGS_MATCH_SELF", 22, SINCE(3, 10)},
    {"Py_TPFLAGS_INT_SUBCLASS", 23, PYTHON_2},
    {"Py_TPFLAGS_ITEMS_AT_END", 23, SINCE(3, 12)},
    {"Py_TPFLAGS_LONG_SUBCLASS", 24, ALWAYS},
    {"Py_TPFLAGS_LIST_SUBCLASS", 25, ALWAYS},
    {"Py_TPFLAGS_TUPLE_SUBCLASS", 26, ALWAYS},
    {"Py_TPFLAGS_STRING_SUBCLASS", 27, PYTHON_2},
    {"Py_TPFLAGS_BYTES_SUBCLASS", 27, SINCE(3, 0)},
    {"Py_TPFLAGS_UNICODE_SUBCLASS", 28, ALWAYS},
    {"Py_TPFLAGS_DICT_SUBCLASS", 29, ALWAYS},
    {"Py_TPFLAGS_BASE_EXC_SUBCLASS", 30, ALWAYS},
    {"Py_TPFLAGS_TYPE_SUBCLASS", 31, ALWAYS},
    {0},
};

/* Include/methodobject.h. */
static const struct flag method_flags[] = {
    {"METH_VARARGS", 0, ALWAYS},     {"METH_KEYWORDS", 1, ALWAYS},
    {"METH_NOARGS", 2, ALWAYS},      {"METH_O", 3, ALWAYS},
    {"METH_CLASS", 4, ALWAYS},       {"METH_STATIC", 5, ALWAYS},
    {"METH_COEXIST", 6, ALWAYS},     {"METH_FASTCALL", 7, SINCE(3, 6)},
    {"METH_METHOD", 9, SINCE(3, 9)}, {0},
};

static const struct {
    const struct flag *flags;
    const char *common_start;
} sets[] = {
    [FLAGS_OF_TYPE] = {type_flags, "Py_TPFLAGS_"},
    [FLAGS_OF_METHOD] = {method_flags, "METH_"},
};

const char *flag_name(const struct python *python, enum flag_set set, unsigned bit)
{
    for (const struct flag *flag = sets[set].flags; flag->name; flag++) {
        if (flag->bit == bit && python->version >= flag->since && python->version < flag->before)
            return flag->name;
    }
    return NULL;
}

void flags_append(const struct python *python, enum flag_set set, uint64_t flags, struct text *out)
{
    const char *start = sets[set].common_start;
    for (uint64_t rest = flags; rest; rest &= rest - 1) {
        unsigned bit = (unsigned)__builtin_ctzll(rest);
        const char *name = flag_name(python, set, bit);
        text_append(out, rest == flags ? "" : " | ");
        if (name)
            text_append(out, strstr(name, start) + strlen(start));
        else
            text_printf(out, "0x%" PRIx64, UINT64_C(1) << bit);
    }
}
