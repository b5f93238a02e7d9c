unit_tests += 'layout/catalog.c'
unit_tests += ['layout/builtin.c', 'layout/release.c']
