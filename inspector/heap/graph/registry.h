/*
 * Recognises the entries of the registry in which pybind11 or nanobind maps the address of each C++
 * value to the object that wraps it. These entries point to the objects, and own no reference.
 */
#pragma once

#include "heap/heap.h"

/*
 * Returns the key if the word at `location` is the object's entry; else 0. An entry follows the
 * address of the object's C++ value, and the object's class has a metatype written in C.
 */
address_t registry_key_at(struct worker *worker, address_t location, address_t object);
