sources += files(
  'layout.c',
  'layout_check.c',
  'layout_differences.c',
  'layout_struct.c',
  'layout_summary.c',
  'snapshot.c',
)
