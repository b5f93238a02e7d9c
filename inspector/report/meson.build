sources += files('json.c', 'lines.c', 'report.c', 'stream.c', 'table.c', 'units.c', 'values.c')
sources += files('wrap.c')
sources += files('dot.c', 'export_file.c', 'folded.c', 'heapsnapshot.c')
libraries += [dependency('jansson'), dependency('smartcols', version: '>= 2.36')]
