# `meson test` runs the unit tests alone. `./dev test` runs the end-to-end tests after them.
subdir('unit')
subdir('fuzz')
subdir('starve')

# Prints what no command does: every object with every reference.
executable('list-heap', 'tools/list_heap.c', dependencies: internals_dep)

# Makes the calls that the tests of the C API ask for.
executable('call-api', 'tools/call_api.c', include_directories: includes, link_with: libobhead)

# Runs a command of its own that opens many targets.
executable('many-targets', 'tools/many_targets.c', dependencies: internals_dep)
