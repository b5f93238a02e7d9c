unit_tests += ['heap/dominators.c', 'heap/object_set.c']
