sources += files(
  'answer.c',
  'class_operand.c',
  'command_line.c',
  'command_list.c',
  'help.c',
  'invocation.c',
  'operand.c',
  'ref.c',
  'request.c',
  'run.c',
  'session.c',
  'subject.c',
  'topics.c',
  'words.c',
)

subdir('objects')
subdir('threads')
subdir('children')
subdir('debugger')
subdir('heap')
subdir('diagnosis')
subdir('export')
subdir('builds')
subdir('api')
