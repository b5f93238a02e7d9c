unit_tests += ['heap/dominators.c', 'heap/history.c', 'heap/object_set.c']
