sources += files(
  'attrs.c',
  'header.c',
  'info.c',
  'lookup.c',
  'print.c',
  'summary.c',
  'type.c',
  'type_facts.c',
  'type_tables.c',
)
