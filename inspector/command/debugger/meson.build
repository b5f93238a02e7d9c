sources += files('complete.c', 'selection.c', 'topic.c', 'values.c', 'watch.c', 'watch_command.c')
