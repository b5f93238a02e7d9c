unit_tests += 'layout/catalog.c'
