# The two programs of the self-contained copy, which portable.sh puts together with its libraries.
executable(
  'portable-launcher',
  'launcher.c',
  link_args: '-static',
  override_options: ['b_sanitize=none'],
  build_by_default: false,
)

# Without default folders, it never loads a container's libraries, which may be for another libc.
executable(
  'portable-program',
  'late_loading.c',
  objects: obhead.extract_all_objects(recursive: false),
  dependencies: internals_dep,
  link_args: ['-Wl,-z,nodefaultlib', '-Wl,--wrap=shared_library_load,--wrap=dlmopen'],
  build_by_default: false,
)
