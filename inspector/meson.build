# Each layer adds its own files and libraries, and includes only the layers before it.
sources = []
libraries = []
includes = include_directories('.', 'include')

subdir('base')
subdir('target')
subdir('layout')
subdir('object')
subdir('runtime')
subdir('heap')
subdir('report')
subdir('command')

# Everything, unexported functions too: what the shared library and the unit tests are made from.
internals = static_library(
  'obhead-internals',
  sources,
  include_directories: includes,
  dependencies: libraries,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
internals_dep = declare_dependency(
  link_with: internals,
  include_directories: includes,
  dependencies: libraries,
)

libobhead = shared_library(
  'obhead',
  link_whole: internals,
  dependencies: libraries,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'obhead.map',
  link_depends: 'obhead.map',
  version: meson.project_version(),
  install: true,
)
install_subdir('include/obhead', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  name: 'obhead',
  description: summary,
  libraries: ['-L${libdir}', '-lobhead'],
)

subdir('cli')
