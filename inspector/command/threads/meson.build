sources += files('frame_report.c', 'owners.c', 'stack.c', 'tasks.c', 'topic.c', 'values.c')
