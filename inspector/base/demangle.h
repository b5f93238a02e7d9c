/* Turns the mangled names of C++ and Rust into the names of their source code. */
#pragma once

#include "base/text.h"

/* Each returns false, and appends nothing, if the name is not mangled or would be too long. */

/* Takes a symbol, such as "_ZN3c105ErrorD2Ev". A function's parameters are left out. */
bool demangle_append(const char *symbol, struct text *out);

/* Takes the name in a std::type_info, such as "N3c1010TensorImplE". */
bool demangle_append_type(const char *name, struct text *out);
