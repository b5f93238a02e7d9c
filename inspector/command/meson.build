sources += files(
  'help.c',
  'invocation.c',
  'topics.c',
)

subdir('objects')
subdir('threads')
subdir('heap')
subdir('builds')
