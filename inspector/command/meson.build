sources += files(
  'help.c',
  'invocation.c',
  'operand.c',
  'ref.c',
  'topics.c',
)

subdir('objects')
subdir('threads')
subdir('heap')
subdir('builds')
