sources += files('evaluators.c', 'holdings.c', 'locals.c', 'modules.c', 'source.c', 'stack.c', 'stored.c', 'threads.c')
