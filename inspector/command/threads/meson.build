sources += files(
  'frames.c',
  'likeness.c',
  'picture.c',
  'picture_report.c',
  'stack.c',
  'steady.c',
  'task_picture.c',
  'tasks.c',
  'thread_picture.c',
  'topic.c',
)
