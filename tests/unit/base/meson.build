unit_tests += ['base/containers.c', 'base/demangle.c', 'base/error.c', 'base/escape.c', 'base/nearest.c', 'base/text.c']
