sources += files(
  'diff.c',
  'find.c',
  'heap.c',
  'memory.c',
  'referrers.c',
  'retained.c',
  'rows.c',
  'selection.c',
  'study.c',
  'topic.c',
  'why.c',
)
