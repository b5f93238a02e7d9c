unit_tests += ['base/containers.c', 'base/error.c', 'base/escape.c', 'base/nearest.c', 'base/text.c']
