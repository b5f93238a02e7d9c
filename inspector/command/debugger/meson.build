sources += files('complete.c', 'frames.c', 'selection.c', 'topic.c', 'values.c', 'watch.c', 'watch_command.c')
