sources += files('holdings.c', 'modules.c', 'stack.c', 'stored.c', 'threads.c')
