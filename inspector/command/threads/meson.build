sources += files(
  'frame_report.c',
  'likeness.c', 'owners.c',
  'sampling.c',
  'stack.c',
  'tasks.c',
  'values.c',
  'wait_report.c',
)
