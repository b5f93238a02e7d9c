sources += files(
  'dot.c',
  'export_file.c',
  'folded.c',
  'heapsnapshot.c',
  'json.c',
  'lines.c',
  'report.c',
  'stream.c',
  'table.c',
  'table_draw.c',
  'units.c',
  'values.c',
  'wrap.c',
)
libraries += [dependency('jansson')]
