/*
 * Reads a tensor's shape, dtype and device from its c10::TensorImpl. That struct changes between
 * releases, so it is not read at fixed offsets: it points back to the Python object, and the fields
 * that matter follow that pointer (c10/core/TensorImpl.h).
 */
#include "object/class.h"
#include "object/known/known_class.h"
#include "object/text/printer.h"

enum {
    MAX_WORDS_BEFORE_IMPL = 1,   /* in the Python object: older releases start with a flag */
    MAX_WORDS_BEFORE_OWNER = 12, /* in the TensorImpl, before its pointer to the Python object */
    OWNER_TAG = 1,               /* in that pointer, while the TensorImpl owns the object */
    INLINE_RANK = 5,             /* a tensor of more dimensions has its sizes in another block */
    MAX_RANK = 64,

    /* These count from the end of that pointer. */
    IMPL_RANK = 0,
    IMPL_SIZES = 8,
    IMPL_ELEMENT_COUNT = 96,
    IMPL_DTYPE = 104,
    IMPL_DEVICE = 106, /* an optional pair of bytes: the type and the index */
    IMPL_KNOWN_BYTES = 109,
};

/* c10::ScalarType. Saved models depend on these numbers, so releases only add to them. */
static const char *const dtype_names[] = {
    "uint8",
    "int8",
    "int16",
    "int32",
    "int64",
    "float16",
    "float32",
    "float64",
    "complex32",
    "complex64",
    "complex128",
    "bool",
    "qint8",
    "quint8",
    "qint32",
    "bfloat16",
    "quint4x2",
    "quint2x4",
    "bits1x8",
    "bits2x4",
    "bits4x2",
    "bits8",
    "bits16",
    "float8_e5m2",
    "float8_e4m3fn",
    "float8_e5m2fnuz",
    "float8_e4m3fnuz",
    "uint16",
    "uint32",
    "uint64",
    "uint1",
    "uint2",
    "uint3",
    "uint4",
    "uint5",
    "uint6",
    "uint7",
    "int1",
    "int2",
    "int3",
    "int4",
    "int5",
    "int6",
    "int7",
    "float8_e8m0fnu",
    "float4_e2m1fn_x2",
};

/* c10::DeviceType. */
static const char *const device_names[] = {
    "cpu",  "cuda", "mkldnn", "opengl", "opencl", "ideep", "hip",
    "fpga", "maia", "xla",    "vulkan", "metal",  "xpu",   "mps",
    "meta", "hpu",  "ve",     "lazy",   "ipu",    "mtia",  "privateuseone",
};

/* The C++ classes whose stored sizes are their shape. Others, such as a nested tensor, compute it.
 */
static const char *const impl_classes[] = {
    "N3c1010TensorImplE",
    "N2at16SparseTensorImplE",
    "N2at19SparseCsrTensorImplE",
    "N2at11QTensorImplE",
};

struct tensor {
    uint64_t rank;
    const uint8_t *sizes;
    uint64_t dtype;
    uint8_t device_type;
    int8_t device_index; /* negative if there is none */
};

/* Finds the fields that follow the TensorImpl's pointer to this object. */
static bool find_fields(struct python *python, struct object object, address_t *fields)
{
    address_t start = object.address + python->layout->object.shape.size;
    for (size_t i = 0; i <= MAX_WORDS_BEFORE_IMPL; i++) {
        SCOPED_TEXT(class);
        address_t impl = 0;
        if (!read_word(python, start + i * WORD, &impl))
            return false;
        if (!known_read_cxx_class(python, impl, &class) ||
            !is_listed_name(text_string(&class), impl_classes, COUNT_OF(impl_classes)))
            continue;
        for (*fields = impl + WORD; *fields <= impl + MAX_WORDS_BEFORE_OWNER * WORD;) {
            address_t owner = 0;
            if (!read_word(python, *fields, &owner))
                return false;
            *fields += WORD;
            if ((owner & ~(address_t)OWNER_TAG) == object.address)
                return true;
        }
    }
    return known_expect(false);
}

/* The sizes must multiply to the stored number of elements, which proves the place of both. */
static bool read_sizes(struct python *python, const uint8_t *fields, struct tensor *tensor)
{
    tensor->rank = load_word(fields + IMPL_RANK);
    if (!known_expect(tensor->rank <= MAX_RANK))
        return false;
    tensor->sizes = tensor->rank <= INLINE_RANK
                        ? fields + IMPL_SIZES
                        : read_bytes(python, load_word(fields + IMPL_SIZES), tensor->rank * WORD);
    uint64_t count = 1;
    for (size_t i = 0; tensor->sizes && i < tensor->rank; i++)
        count *= load_word(tensor->sizes + i * WORD);
    return tensor->sizes && known_expect(count == load_word(fields + IMPL_ELEMENT_COUNT));
}

/* Release 2.2 renamed the base class, and changed to std::optional, which has its flag last. */
static bool read_device(struct python *python, struct object object, const uint8_t *optional,
                        struct tensor *tensor)
{
    bool has_flag_first = known_derives_from(python, object.type, "torch._C._TensorBase");
    tensor->device_type = optional[has_flag_first];
    tensor->device_index = (int8_t)optional[has_flag_first + 1];
    return known_expect(optional[has_flag_first ? 0 : 2] == true &&
                        tensor->device_type < COUNT_OF(device_names) && tensor->device_index >= -1);
}

/* A subclass with a __torch_dispatch__ in Python, such as FakeTensor, may answer for itself. */
static bool check_dispatch(struct python *python, struct object object)
{
    struct special dispatch;
    return class_find_special(python, object, "__torch_dispatch__", &dispatch) &&
           known_expect(!dispatch.owner || dispatch.method.type->kind_id == KIND_C_FUNCTION);
}

static bool tensor_open(struct python *python, struct object object, struct tensor *tensor)
{
    address_t address = 0;
    const uint8_t *fields = check_dispatch(python, object) && find_fields(python, object, &address)
                                ? read_bytes(python, address, IMPL_KNOWN_BYTES)
                                : NULL;
    if (!fields)
        return false;
    tensor->dtype = load_unsigned(fields + IMPL_DTYPE, sizeof(uint16_t));
    return read_sizes(python, fields, tensor) &&
           read_device(python, object, fields + IMPL_DEVICE, tensor);
}

static void append_sizes(struct text *out, const struct tensor *tensor)
{
    for (size_t i = 0; i < tensor->rank; i++)
        text_printf(out, "%s%" PRId64, i ? ", " : "", (int64_t)load_word(tensor->sizes + i * WORD));
}

static void append_dtype(struct text *out, const struct tensor *tensor)
{
    if (tensor->dtype < COUNT_OF(dtype_names))
        text_printf(out, "torch.%s", dtype_names[tensor->dtype]);
    else
        text_printf(out, "<ScalarType %" PRIu64 ">", tensor->dtype);
}

static bool print_summary(struct printer *printer, struct object object)
{
    struct text *out = printer->out;
    struct tensor tensor;
    if (!tensor_open(printer->python, object, &tensor))
        return false;
    text_append(out, "shape=(");
    append_sizes(out, &tensor);
    text_append(out, tensor.rank == 1 ? ",), dtype=" : "), dtype=");
    append_dtype(out, &tensor);
    text_printf(out, ", device='%s", device_names[tensor.device_type]);
    if (tensor.device_index >= 0)
        text_printf(out, ":%d", tensor.device_index);
    return print_text(printer, "'");
}

static bool print_tensor(struct printer *printer, struct object object)
{
    return print_instance(printer, object, type_name(printer->python, object.type), print_summary);
}

static bool follow_getter(struct path_walk *walk)
{
    SCOPED_TEXT(repr);
    struct tensor tensor;
    if (!tensor_open(walk->python, walk->object, &tensor))
        return false;
    if (known_take_getter(walk, "shape", "torch._C.")) {
        text_append(&repr, "torch.Size([");
        append_sizes(&repr, &tensor);
        text_append(&repr, "])");
        return path_arrive_at_value(walk, "torch.Size", &repr, 0);
    }
    if (known_take_getter(walk, "ndim", "torch._C.")) {
        text_printf(&repr, "%" PRIu64, tensor.rank);
        return path_arrive_at_value(walk, "int", &repr, 0);
    }
    if (known_take_getter(walk, "dtype", "torch._C.")) {
        append_dtype(&repr, &tensor);
        return path_arrive_at_value(walk, "torch.dtype", &repr, 0);
    }
    if (known_take_getter(walk, "device", "torch._C.")) {
        text_printf(&repr, "device(type='%s'", device_names[tensor.device_type]);
        if (tensor.device_index >= 0)
            text_printf(&repr, ", index=%d", tensor.device_index);
        text_append_char(&repr, ')');
        return path_arrive_at_value(walk, "torch.device", &repr, 0);
    }
    return true;
}

const struct known_class tensor_class = {
    .names = {"torch._C.TensorBase", "torch._C._TensorBase"},
    .print = print_tensor,
    .prints_subclasses = true,
    .follow = follow_getter,
};
