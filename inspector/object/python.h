/* One CPython in one target, at one moment: what every decoder is given. */
#pragma once

#include "layout/layout.h"

struct python;

/* Make it after the target is paused, and destroy it when the target has run. */
struct python *python_create(struct target *target, struct layout *layout);
void python_destroy(struct python *python);
