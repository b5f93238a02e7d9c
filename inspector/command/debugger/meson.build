sources += files('complete.c', 'topic.c', 'values.c', 'watch.c', 'watch_command.c')
