sources += files('destination.c', 'dot_options.c', 'export.c', 'html.c')
