# What static.sh links with the library, to make the self-contained program.
static_library(
  'self-contained',
  files('static/characters.c', 'static/libraries.c'),
  objects: obhead.extract_all_objects(recursive: false),
  dependencies: internals_dep,
  build_by_default: false,
)
