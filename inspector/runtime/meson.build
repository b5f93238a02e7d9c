sources += files(
  'evaluators.c',
  'holdings.c',
  'locals.c',
  'modules.c',
  'primitives.c',
  'source.c',
  'stack.c',
  'stored.c',
  'tasks.c',
  'thread_local.c',
  'threads.c',
)
