sources += files(
  'dot.c',
  'export_file.c',
  'folded.c',
  'heapsnapshot.c',
  'json.c',
  'lifecycle.c',
  'lines.c',
  'output.c',
  'redact.c',
  'scopes.c',
  'table.c',
  'table_draw.c',
  'template.c',
  'units.c',
  'values.c',
  'wrap.c',
  'graphs/class_graph.c',
  'graphs/drawing.c',
  'graphs/holder_graph.c',
)
libraries += [dependency('jansson')]
subdir('page')
