sources += files('topic.c')
