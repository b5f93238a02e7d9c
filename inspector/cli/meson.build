# Linked to the static library, which starts sooner.
obhead = executable(
  'obhead',
  files('gdb.c', 'main.c', 'terminal.c'),
  dependencies: internals_dep,
  install: true,
)
