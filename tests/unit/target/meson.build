unit_tests += [
  'target/core.c',
  'target/files.c',
  'target/line_program.c',
  'target/memory.c',
  'target/threads.c',
]
