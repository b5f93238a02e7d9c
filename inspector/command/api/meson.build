sources += files('heap_walk.c', 'object.c', 'open.c', 'value.c')
