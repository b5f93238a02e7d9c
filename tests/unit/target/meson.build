unit_tests += [
  'target/core.c',
  'target/files.c',
  'target/footprint.c',
  'target/memory.c',
  'target/threads.c',
]
