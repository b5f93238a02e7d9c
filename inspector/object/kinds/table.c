#include "object/kinds/table.h"

#define KIND(ID, name) extern const struct kind name##_kind;
#include "object/kinds.def"

const struct kind *const kind_table[KIND_COUNT] = {
    [KIND_PLAIN] = &(const struct kind){.names = {"object"}, .shape = KIND_SHAPE(object)},
#define KIND(ID, name) [KIND_##ID] = &name##_kind,
#include "object/kinds.def"
};
