sources += files('children.c', 'complete.c', 'frames.c', 'selection.c', 'topic.c', 'watch_command.c')
