sources += files('snapshot.c', 'topic.c')
