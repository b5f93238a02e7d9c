sources += files(
  'find.c',
  'heap.c',
  'memory.c',
  'selection.c',
  'study.c',
  'topic.c',
)
