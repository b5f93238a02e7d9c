sources += files('children.c', 'overview.c', 'relations.c')
