sources += files('children.c', 'complete.c', 'frames.c', 'selection.c', 'watch_command.c')
