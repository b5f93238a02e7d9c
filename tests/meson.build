subdir('unit')
subdir('fuzz')
subdir('starve')

# Prints what no command does: every object with every reference.
executable('list-heap', 'tools/list_heap.c', dependencies: internals_dep)

# Makes the calls that the tests of the C API ask for.
executable('call-api', 'tools/call_api.c', include_directories: includes, link_with: libobhead)

# The system's own Python comes first, because the system's pytest is installed for that one.
pytest = find_program('pytest-3', 'pytest', required: false, disabler: true)
test(
  'end-to-end',
  pytest,
  args: ['--junit-xml', meson.current_build_dir() / 'e2e.junit.xml'],
  env: {'OBHEAD_BUILD': meson.project_build_root()},
  workdir: meson.current_source_dir(),
  suite: 'e2e',
  is_parallel: false,
  verbose: true,
  timeout: 0,
)
