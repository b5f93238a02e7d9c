sources += files('classes.c', 'destination.c', 'drawing.c', 'export.c', 'holders.c', 'topic.c')
