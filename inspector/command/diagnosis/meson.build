sources += files(
  'crash_problems.c',
  'diagnosis.c',
  'diagnosis_report.c',
  'many_targets.c',
  'memory_problems.c',
  'problem.c',
  'report.c',
  'wait_problems.c',
)
