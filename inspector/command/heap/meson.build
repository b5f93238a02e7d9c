sources += files(
  'diff.c',
  'find.c',
  'findings.c',
  'heap.c',
  'instance_operand.c',
  'leak_report.c',
  'memory.c',
  'referrers.c',
  'retained.c',
  'rows.c',
  'verify.c',
  'why.c',
)
