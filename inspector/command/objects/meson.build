sources += files('attrs.c', 'header.c', 'info.c', 'print.c', 'summary.c', 'topic.c')
